// Stock Probot with an empty handler. `make bench` copies this beside the package.
import { Probot, Server } from "probot";

const { PORT, SECRET, PRIVATE_KEY } = process.env;
const defaults = { appId: 1, privateKey: PRIVATE_KEY, secret: SECRET, logLevel: "error" };
const server = new Server({ Probot: Probot.defaults(defaults), host: "127.0.0.1", port: Number(PORT), webhookPath: "/webhook", log: new Probot(defaults).log });
await server.load((app) => app.on("issue_comment", async () => {}));
await server.start();
