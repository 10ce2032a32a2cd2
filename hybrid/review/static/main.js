import "./decisions.js";
import "./drain.js";
import "./draw.js";
import "./jobs.js";
import "./picture.js";
import "./placing.js";
import "./rules.js";
import "./survey.js";
import { start } from "./page.js";

start();
