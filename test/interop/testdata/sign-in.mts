// Usage: node sign-in.mts v1|v2 URL
// Calls get_weather with the TypeScript SDK, starting with nothing but the URL. It prints the
// authorization URL, reads the redirect from stdin, and calls again after a forced refresh.
import { createInterface } from "node:readline/promises";
import type { OAuthClientProvider } from "@modelcontextprotocol/client";

const [version, url]: string[] = process.argv.slice(2);
const sdk =
  version === "v2"
    ? await import("@modelcontextprotocol/client")
    : {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
        ...(await import("@modelcontextprotocol/sdk/client/auth.js")),
      };

const redirectUrl = "http://127.0.0.1/callback";
let registration: Awaited<ReturnType<OAuthClientProvider["clientInformation"]>>;
let tokens: Awaited<ReturnType<OAuthClientProvider["tokens"]>>;
let verifier = "";

const authProvider: OAuthClientProvider = {
  redirectUrl,
  clientMetadata: { redirect_uris: [redirectUrl], grant_types: ["authorization_code", "refresh_token"] },
  clientInformation: () => registration,
  saveClientInformation: (value) => void (registration = value),
  tokens: () => tokens,
  saveTokens: (value) => void (tokens = value),
  codeVerifier: () => verifier,
  saveCodeVerifier: (value) => void (verifier = value),
  redirectToAuthorization: (address) => console.log(address.href),
};

function newTransport(): InstanceType<typeof sdk.StreamableHTTPClientTransport> {
  return new sdk.StreamableHTTPClientTransport(new URL(url), { authProvider });
}

function newClient(): InstanceType<typeof sdk.Client> {
  return new sdk.Client({ name: "interop", version: "1" }, version === "v2" ? { versionNegotiation: { mode: "auto" } } : {});
}

const first = newTransport();
await newClient()
  .connect(first)
  .catch((error: unknown) => {
    if (!(error instanceof sdk.UnauthorizedError)) throw error;
  });
const stdin = createInterface({ input: process.stdin });
const response = new URL(await stdin.question("")).searchParams;
stdin.close();
await first.finishAuth(version === "v2" ? response : response.get("code"));

const client = newClient();
await client.connect(newTransport());
for (const city of ["Beijing", "Shenzhen"]) {
  console.log(JSON.stringify(await client.callTool({ name: "get_weather", arguments: { city } })));
  tokens = { ...tokens!, access_token: "expired" };
}
await client.close();
