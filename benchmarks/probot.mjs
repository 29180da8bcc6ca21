// Stock Probot with an empty handler, and no access log. `make bench` copies this beside the package.
import { pino } from "pino";
import { Probot, Server } from "probot";

const { PORT, SECRET, PRIVATE_KEY } = process.env;
const log = pino({ level: "error" });
const server = new Server({
  Probot: Probot.defaults({ appId: 1, privateKey: PRIVATE_KEY, secret: SECRET, log }),
  host: "127.0.0.1",
  port: Number(PORT),
  webhookPath: "/webhook",
  log,
});
await server.load((app) => app.on("issue_comment", async () => {}));
await server.start();
