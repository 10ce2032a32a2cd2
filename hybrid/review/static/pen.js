// From the pointer to strokes. A stroke is sketched here until the server's marks take its place.

import { keyHandlers } from "./keys.js";
import { $ } from "./page.js";
import { pixel } from "./viewer.js";

const CLICK = 6; // a drag of fewer pixels than this is a click
const STEP = 2; // between the points of a brush's trail

// `settings` is read at each stroke, and `onStroke` returns a promise of its being shown.
export function attachPen(map, size, settings, onStroke) {
  const surface = map.getContainer(), nib = $("#nib"), listening = new AbortController();
  const on = (target, type, listener) => target.addEventListener(type, listener, { signal: listening.signal });
  const place = (event) => pixel(map.mouseEventToLatLng(event));
  const shares = (point) => point.map((value, axis) => Math.min(Math.max(value / size[axis], -50), 50));
  const perPixel = () => 2 ** -map.getZoom();
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) / perPixel();
  let stroke, moving, spaceHeld, closedAt;

  function begin(point, denies) {
    const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
    const { tool } = settings, width = Math.min(2 ** settings.size * perPixel(), 2 * Math.max(...size));
    path.setAttribute("class", `${tool} ${denies || settings.denies ? "denies" : ""}`);
    path.style.setProperty("--width", width);
    $("#sketch").append(path);
    stroke = { tool, denies, width, path, points: [point] };
  }

  function sketch(pointer) {
    const { tool, points, path } = stroke, [[x, y]] = points;
    path.setAttribute("d", tool === "snap" ? `M${x} ${y}H${pointer[0]}V${pointer[1]}H${x}Z` : `M${[...points, pointer].join(" ")}`);
  }

  function finish() {
    const { tool, denies, width, path, points } = stroke, seen = map.getBounds();
    const view = [seen.getSouthWest(), seen.getNorthEast()].flatMap((corner) => shares(pixel(corner)));
    stroke = null;
    path.classList.add("sent");
    onStroke({ tool, denies, view, points: points.map(shares), width: width / Math.max(...size) }).then(() => path.remove());
  }

  function drop() {
    stroke?.path.remove();
    stroke = null;
  }

  function dropCorner() {
    if (stroke?.tool !== "polygon") return false;
    stroke.points.pop();
    if (stroke.points.length) sketch(stroke.points.at(-1));
    else drop();
    return true;
  }

  function addCorner(point) {
    const { points } = stroke, closes = [points[0], points.at(-1)].some((corner) => apart(corner, point) < CLICK);
    if (!closes) points.push(point);
    else if (points.length > 2) {
      closedAt = point;
      finish();
    }
  }

  on(surface, "pointerdown", (event) => {
    document.activeElement.blur();
    if (!event.isPrimary) return drop(); // a second finger zooms
    surface.setPointerCapture(event.pointerId);
    if (event.button === 1 || spaceHeld || settings.tool === "hand") moving = L.point(event.clientX, event.clientY);
    else if (stroke?.tool === "polygon") addCorner(place(event));
    else if (closedAt && apart(closedAt, place(event)) < CLICK) closedAt = null; // the rest of a double click
    else begin(place(event), event.button === 2);
    if (stroke) sketch(place(event));
  });

  on(surface, "pointermove", (event) => {
    const { x, y } = map.mouseEventToContainerPoint(event), point = place(event);
    if (closedAt && apart(closedAt, point) >= CLICK) closedAt = null;
    Object.assign(nib, { hidden: false }).style.translate = `${x}px ${y}px`;
    if (moving) {
      const now = L.point(event.clientX, event.clientY);
      map.panBy(moving.subtract(now), { animate: false });
      moving = now;
    } else if (stroke && event.isPrimary) {
      const trails = stroke.tool === "brush" || stroke.tool === "eraser";
      if (trails && apart(stroke.points.at(-1), point) >= STEP) stroke.points.push(point);
      sketch(point);
    }
  });

  on(surface, "pointerup", (event) => {
    if (moving) moving = null;
    else if (stroke && stroke.tool !== "polygon") {
      if (stroke.tool !== "snap" || apart(stroke.points[0], place(event)) >= CLICK) stroke.points.push(place(event));
      finish();
    }
  });
  on(surface, "pointercancel", () => (moving = drop()));
  on(surface, "pointerleave", () => (nib.hidden = true));
  on(surface, "contextmenu", (event) => event.preventDefault());

  const holdSpace = (held) => surface.classList.toggle("moving", (spaceHeld = held));
  on(window, "keyup", ({ key }) => key === " " && holdSpace(false));
  on(window, "blur", () => holdSpace(false));

  function useKey(key, target) {
    if (target.matches("#new-cue, #reviewer, dialog *")) return false;
    if (key === " " && surface.matches(":hover")) {
      target.blur(); // or Space would press the button that was clicked last
      return holdSpace(true);
    }
    if (!stroke) return false;
    if (key === "Backspace") return dropCorner();
    if (key === "Escape") drop();
    else if (key === "Enter" && stroke.tool === "polygon" && stroke.points.length > 2) finish();
    else return false;
    return true;
  }
  keyHandlers.push(useKey);

  function detach() {
    listening.abort();
    keyHandlers.splice(keyHandlers.indexOf(useKey), 1);
  }
  return { drop, dropCorner, detach };
}
