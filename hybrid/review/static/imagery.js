// Sonar pictures: the mosaic and the lines. The server sends grey; palette and contrast are set here.

import { $, $$, address, hooks } from "./page.js";
import { PIXELS, boundsOf, createViewer } from "./viewer.js";

const PALETTES = {
  amber: [[0, 0, 0], [104, 52, 8], [190, 120, 34], [240, 196, 104], [255, 252, 230]],
  grey: [[0, 0, 0], [255, 255, 255]],
  inverted: [[255, 255, 255], [0, 0, 0]],
  blue: [[0, 2, 16], [10, 62, 120], [56, 146, 200], [160, 220, 240], [255, 255, 255]],
};
const USUAL = { palette: "amber", brightness: "0", contrast: "0" };
const colours = new Uint8ClampedArray(256 * 3);
const greys = new WeakMap(); // each canvas's picture as it came

const display = () => ({ ...USUAL, ...JSON.parse(localStorage.getItem("display")) });

function mixColours({ palette, brightness, contrast }) {
  const stops = PALETTES[palette] ?? PALETTES[USUAL.palette];
  for (let grey = 0; grey < 256; grey++) {
    const lit = (grey / 255) ** (2 ** -brightness);
    const place = Math.min(Math.max((lit - 0.4) * 2 ** contrast + 0.4, 0), 1) * (stops.length - 1);
    const low = Math.min(Math.floor(place), stops.length - 2);
    colours.set(stops[low].map((from, channel) => from + (stops[low + 1][channel] - from) * (place - low)), grey * 3);
  }
}

function recolour(canvas) {
  const { data, width, height } = greys.get(canvas), shown = new ImageData(width, height);
  for (let at = 0; at < data.length; at += 4) {
    for (let channel = 0; channel < 3; channel++) shown.data[at + channel] = colours[data[at] * 3 + channel];
    shown.data[at + 3] = data[at + 3];
  }
  canvas.getContext("2d").putImageData(shown, 0, 0);
}

export async function paint(canvas, url) {
  const response = await fetch(url);
  if (response.status !== 200) return;
  const picture = await createImageBitmap(await response.blob());
  const { width, height } = picture;
  const context = Object.assign(canvas, { width, height }).getContext("2d", { willReadFrequently: true });
  context.drawImage(picture, 0, 0);
  greys.set(canvas, context.getImageData(0, 0, width, height));
  recolour(canvas);
}

function setDisplay(settings) {
  localStorage.setItem("display", JSON.stringify(settings));
  mixColours(settings);
  $$("canvas").filter((canvas) => greys.has(canvas)).forEach(recolour);
}

addEventListener("input", ({ target }) => target.closest("#display") && setDisplay(Object.fromEntries(new FormData(target.form))));
addEventListener("reset", ({ target }) => target.matches("#display") && setDisplay(USUAL));
hooks.shown.push(() => {
  mixColours(display());
  for (const field of $$("#display [name]")) field.value = display()[field.name];
});

const Tiles = L.GridLayer.extend({
  createTile({ x, y, z }, done) {
    const canvas = document.createElement("canvas"), { path, query } = this.options;
    paint(canvas, address(`${path}/${z}/${x}/${y}`, query)).then(() => done(null, canvas), (error) => done(error, canvas));
    return canvas;
  },
});

// A scale bar for a line, whose coordinates are pixels.
const inMetres = (pixel_m) => L.extend({}, PIXELS, { distance: (from, to) => PIXELS.distance(from, to) * pixel_m });

export function lineViewer(element, { source, size, levels, pixel_m }, home) {
  const whole = boundsOf([0, 0, ...size]), minZoom = -levels - 1;
  const map = createViewer(element, home, { crs: pixel_m ? inMetres(pixel_m) : PIXELS, minZoom, maxZoom: 5 });
  const levelsKept = { minZoom, maxZoom: 5, minNativeZoom: 1 - levels, maxNativeZoom: 0 };
  new Tiles({ path: "/tiles/line", query: { line: source }, bounds: whole, ...levelsKept }).addTo(map);
  if (pixel_m) L.control.scale({ imperial: false }).addTo(map);
  return Object.assign(map, { line: source, toScale: Boolean(pixel_m) });
}

export function mosaicViewer(element, { sites, max_zoom }, home) {
  const maxZoom = max_zoom + 3;
  const map = createViewer(element, home, { maxZoom });
  new Tiles({ path: "/tiles/map", bounds: areaOf(sites), maxZoom, maxNativeZoom: max_zoom }).addTo(map);
  L.control.scale({ imperial: false }).addTo(map);
  return Object.assign(map, { line: "", toScale: true });
}

export const areaOf = (sites) => sites.map(boundsOf).reduce((all, site) => all.extend(site));

// A longitude as it is nearest to the view, since a survey may lie across the date line.
export const near = (map, longitude) => longitude + 360 * Math.round((map.getCenter().lng - longitude) / 360);
