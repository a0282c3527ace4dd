// Signing in through the identity provider. The verifier stays in this tab while the browser is away.

import { ApiError, call } from "./api.js";

const PENDING = "pending login";
const TEAMS = "teams";

/** Leaves for the provider's page. @param {string} [team] */
export async function beginLogin(team) {
  const { url, state, verifier } = await call("POST /v1/login", {});
  sessionStorage.setItem(PENDING, JSON.stringify({ state, verifier, team, hash: team ? "#/" : location.hash }));
  location.assign(url);
}

/**
 * Takes up the provider's answer, if the URL has one.
 * @returns {Promise<string | undefined>} The code, if the sign-in was begun elsewhere, as by the command line.
 */
export async function finishLogin() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("state")) return undefined;
  const { state, verifier, team, hash = "#/" } = JSON.parse(sessionStorage.getItem(PENDING) ?? "{}");
  sessionStorage.removeItem(PENDING);
  history.replaceState(null, "", `${location.pathname}${hash}`);

  const code = answer.get("code");
  if (!code) {
    // Anyone can write a link, so the page repeats only an answer to its own request.
    const why = state === answer.get("state") && (answer.get("error_description") ?? answer.get("error"));
    throw new ApiError({ detail: `the identity provider has refused the sign-in${why ? `: ${why}` : ""}` });
  }
  if (state !== answer.get("state")) return code;
  const { name, teams } = await call("POST /v1/login/finish", { body: { code, verifier, team } });
  localStorage.setItem(TEAMS, JSON.stringify({ name, teams }));
  return undefined;
}

/** As of this person's last sign-in. @param {string | undefined} person @returns {string[]} */
export function teamsOf(person) {
  const { name, teams = [] } = JSON.parse(localStorage.getItem(TEAMS) ?? "{}");
  return name === person ? teams : [];
}

export function forgetTeams() {
  localStorage.removeItem(TEAMS);
}
