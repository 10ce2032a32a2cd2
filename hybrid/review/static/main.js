import "./decisions.js";
import "./draw.js";
import "./jobs.js";
import "./picture.js";
import "./rules.js";
import "./survey.js";
import { start } from "./page.js";

start();
