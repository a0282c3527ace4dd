// Who is signed in. The API enforces roles: here they only decide which controls are shown.

/** @import { Role, Token } from "api" */

/** @type {Role[]} */
export const ROLES = ["viewer", "operator", "admin"];

export const DEFAULT_TEAM = "default";

/** @type {{ token?: Token }} */
export const session = {};

/** @param {Role} role */
export function may(role) {
  return !!session.token && ROLES.indexOf(session.token.role) >= ROLES.indexOf(role);
}

/** Whether it may change what a token owns. @param {string} owner */
export function mayActFor(owner) {
  return may("admin") || (may("operator") && session.token?.name === owner);
}

/** Whether it manages teams, workers, models and shared devices. */
export function isFleetAdmin() {
  return may("admin") && session.token?.team === DEFAULT_TEAM;
}
