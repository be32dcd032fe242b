// For tests: calls tools with the TypeScript SDK. Usage: node typescript-client.js URL TOKEN CALLS_AS_JSON
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, token, calls] = process.argv.slice(2);
const client = new Client({ name: "tests", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
const { tools } = await client.listTools();
const results = [];
for (const [name, given] of JSON.parse(calls)) {
  results.push(await client.callTool({ name, arguments: given }));
}
const { contents } = await client.readResource({ uri: "docs://list" });
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results, pages: JSON.parse(contents[0].text) }));
await client.close();
