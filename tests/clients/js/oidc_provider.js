// Runs oidc-provider on loopback, for RealProvider in tests/support/oidc.py. Each line of the input
// rotates the signing key: "keep" leaves the old keys published, and "replace" does not. The end of
// the input stops it.
"use strict";

const { generateKeyPairSync } = require("node:crypto");
const { createServer } = require("node:http");
const { createInterface } = require("node:readline");
const { Provider } = require("oidc-provider");

const clientId = process.argv[2];
const server = createServer(route);
let issuer;
let keys = [];
let provider;

function findAccount(context, accountId) {
  const groups = ["staff", `${accountId}-team`];
  return { accountId, claims: () => ({ sub: accountId, groups }) };
}

// The provider takes its keys only when it is made, and signs with the first.
function rotate(keepsOld) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  keys = [privateKey.export({ format: "jwk" }), ...(keepsOld ? keys : [])];
  provider = new Provider(issuer, {
    clients: [{
      client_id: clientId,
      client_secret: "s",
      redirect_uris: [`${issuer}/callback`],
      token_endpoint_auth_method: "client_secret_post",
    }],
    claims: { openid: ["sub"], groups: ["groups"] },
    conformIdTokenClaims: false,
    features: { devInteractions: { enabled: false } },
    findAccount,
    jwks: { keys },
  });
  console.log(`ready ${issuer}`);
}

// Whoever login_hint names is logged in, and consents.
async function logIn(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const accountId = params.login_hint;
  const grant = new provider.Grant({ accountId, clientId });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

function route(request, response) {
  const url = new URL(request.url, issuer);
  if (url.pathname === "/callback") {
    response.end(JSON.stringify(Object.fromEntries(url.searchParams)));
  } else if (url.pathname.startsWith("/interaction/")) {
    logIn(request, response);
  } else {
    provider.callback()(request, response);
  }
}

server.listen(0, "127.0.0.1", () => {
  issuer = `http://127.0.0.1:${server.address().port}`;
  rotate(false);
  createInterface({ input: process.stdin })
    .on("line", (line) => rotate(line === "keep"))
    .on("close", () => process.exit(0));
});
