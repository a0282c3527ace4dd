// A certified OpenID provider, with a sign-in page of our own. Its arguments are the redirect URI and a file of accounts,
// which is read anew each time. It prints its issuer.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const { default: Provider } = await import(`${process.env.NODE_PATH}/oidc-provider/lib/index.js`);
const [redirect, accounts] = process.argv.slice(2);
const PAGE = `<!doctype html><link rel="icon" href="data:,">
  <form method="post"><label for="account">Account</label><input id="account" name="account"></form>`;

const server = createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const issuer = `http://127.0.0.1:${server.address().port}`;
const provider = new Provider(issuer, {
  clients: [{ client_id: "tapfleet", client_secret: "a secret: with + and %", redirect_uris: [redirect] }],
  claims: { email: ["email", "email_verified"], groups: ["groups"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...JSON.parse(readFileSync(accounts))[sub] }) }),
});

async function interact(request, response) {
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(PAGE);
  const { params } = await provider.interactionDetails(request, response);
  const accountId = new URLSearchParams(await text(request)).get("account");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, accountId ? result : { error: "access_denied" });
}

const serve = provider.callback();
server.on("request", (request, response) => (request.url.startsWith("/interaction/") ? interact : serve)(request, response));
console.log(`issuer ${issuer}`);
