// Tells elements when they are near the screen, so that the rest cost no requests.

/** @type {WeakMap<Element, (near: boolean) => void>} */
const listeners = new WeakMap();

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) listeners.get(target)?.(isIntersecting);
}, { rootMargin: "200px" });

/**
 * The observer holds its elements weakly, so one that is dropped needs no farewell.
 * @param {Element} element
 * @param {(near: boolean) => void} listener
 */
export function whenNear(element, listener) {
  listeners.set(element, listener);
  observer.observe(element);
}
