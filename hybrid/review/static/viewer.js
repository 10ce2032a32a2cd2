// Pan and zoom, by Leaflet. The keys move the page's first viewer.

import { controls } from "./page.js";

const viewers = [];

// Points and boxes, in pixels or in degrees, as Leaflet's and back. A picture's rows run down.
export const PIXELS = L.extend({}, L.CRS.Simple, { transformation: new L.Transformation(1, 0, 1, 0) });
export const at = ([x, y]) => L.latLng(y, x);
export const boundsOf = ([left, top, right, bottom]) => L.latLngBounds(at([left, top]), at([right, bottom]));
export const pixel = ({ lng, lat }) => [lng, lat];

// `home` is the area that Fit shows.
export function createViewer(element, home, options = {}) {
  const map = L.map(element, {
    attributionControl: false, zoomControl: false, keyboard: false, boxZoom: false,
    zoomSnap: 0, wheelPxPerZoomLevel: 90, ...options,
  });
  map.fit = () => map.fitBounds(home, { animate: false });
  map.fit();
  const resizing = new ResizeObserver(() => map.invalidateSize());
  resizing.observe(element);
  viewers.push(map);
  map.close = () => {
    resizing.disconnect();
    viewers.splice(viewers.indexOf(map), 1);
    map._animatingZoom = false; // Leaflet 1.9 would finish a zoom on the map that it has removed
    map.remove();
  };
  return map;
}

export const firstViewer = () => viewers.find((map) => map.getContainer().matches("#frame .map"));

controls.zoom = ({ dataset }) => {
  const map = firstViewer();
  if (Number(dataset.by)) map?.setZoom(map.getZoom() + Number(dataset.by));
  else map?.fit();
};

controls.pan = ({ dataset }) => {
  const map = firstViewer();
  map?.panBy(map.getSize().scaleBy(L.point(JSON.parse(dataset.by))));
};
