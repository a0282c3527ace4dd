// Preact and its hooks, in one import. Their types are in preact.d.ts.

export * from "../vendor/preact/hooks.js";
export { createContext, Fragment, h, render } from "../vendor/preact/preact.js";
