import "./decisions.js";
import "./picture.js";
import "./rules.js";
import { start } from "./page.js";

start();
