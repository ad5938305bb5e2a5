// Generates the types from a running service's OpenAPI document, so that they match its release, and compiles.
// Usage: npm run build -- http://127.0.0.1:8000

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const url = `${(process.argv[2] ?? "http://127.0.0.1:8000").replace(/\/$/, "")}/openapi.json`;
const response = await fetch(url).catch(() => null);
if (!response?.ok) {
  console.error(`There is no OpenAPI document at ${url}. Start \`regulars serve\`, and pass its URL.`);
  process.exit(1);
}
// A field that has a default may be left out of a request.
const types = await openapiTS(await response.json(), { defaultNonNullable: false });
writeFileSync("src/schema.ts", astToString(types));
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
