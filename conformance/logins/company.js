// A company's servers on one port of loopback: an OpenID provider, a token webhook and an authorization webhook.
// It runs in a folder with tls.crt, tls.key and ca.crt, and writes its port to the file `port`.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import Provider from "oidc-provider";

const ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"];
const server = createServer({
  cert: readFileSync("tls.crt"),
  key: readFileSync("tls.key"),
  ca: readFileSync("ca.crt"),
  requestCert: true,
  rejectUnauthorized: false,
  keepAliveTimeout: 0,
});
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));

function newProvider() {
  const curves = ["P-256", "P-384", "P-521"].map((namedCurve) => generateKeyPairSync("ec", { namedCurve }));
  const pairs = [generateKeyPairSync("rsa", { modulusLength: 2048 }), ...curves];
  const client = (client_id, id_token_signed_response_alg) => ({
    client_id,
    id_token_signed_response_alg,
    client_secret: "unused",
    redirect_uris: ["https://127.0.0.1/unused"],
  });
  return new Provider(`https://127.0.0.1:${server.address().port}`, {
    jwks: { keys: pairs.map((pair) => ({ ...pair.privateKey.export({ format: "jwk" }), kid: randomUUID() })) },
    clients: [client("elsewhere", "RS256"), ...ALGORITHMS.map((name) => client(name, name))],
    enabledJWA: { idTokenSigningAlgValues: ALGORITHMS },
    features: { devInteractions: { enabled: false } },
    ttl: { IdToken: 3600 },
  });
}

let provider = newProvider();
const impostor = newProvider();
const reviews = [];

const TOKENS = {
  known: { authenticated: true, user: { username: "hooked", uid: "7", groups: ["staff"], extra: { floor: ["3"] } } },
  "for-others": { authenticated: true, user: { username: "hooked" }, audiences: ["others"] },
  explained: { authenticated: false, error: "the badge is lost" },
};
const VERDICTS = {
  allowed: { allowed: true, reason: "on the list" },
  denied: { allowed: false, denied: true, reason: "not in this building" },
  undecided: { allowed: false, reason: "never heard of it" },
  torn: { allowed: true, denied: true },
};

const routes = {
  "/issue": async ({ client, claims, expiresAt, forged }) => {
    const issuer = forged ? impostor : provider;
    const token = new issuer.IdToken({ sub: claims.sub }, { client: await issuer.Client.find(client) });
    token.scope = "openid";
    Object.entries(claims).forEach(([name, value]) => token.set(name, value));
    return token.issue({ use: "idtoken", expiresAt });
  },
  "/rotate": () => Boolean((provider = newProvider())),
  "/reviews": () => reviews.splice(0),
  "/authenticate": (review, request) => {
    if (request.headers.authorization !== "Bearer server-token") return undefined;
    reviews.push(review);
    return { ...review, status: TOKENS[review.spec.token] ?? { authenticated: false } };
  },
  "/authorize": (review, request) => {
    const attributes = review.spec.resourceAttributes;
    const subject = attributes?.name || attributes?.namespace;
    if (!request.socket.authorized || subject === "broken") return undefined;
    reviews.push(review);
    return { ...review, status: VERDICTS[subject] ?? { allowed: false } };
  },
};

server.on("request", async (request, response) => {
  const route = routes[request.url.split("?")[0]];
  if (!route) return provider.callback()(request, response);
  const answer = await route(await json(request), request);
  response.writeHead(answer === undefined ? 404 : 200, { "content-type": "application/json" });
  response.end(JSON.stringify(answer ?? {}));
});
writeFileSync("port", `${server.address().port}\n`);
