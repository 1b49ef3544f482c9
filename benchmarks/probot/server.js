// The yardstick: a Probot app that checks the signature, parses the payload and does nothing.
import { createServer } from "node:http";
import { createNodeMiddleware, createProbot } from "probot";

// Probot's middleware without its Server, which would log every request.
const middleware = await createNodeMiddleware((app) => app.onAny(() => {}), {
  probot: createProbot(),
  webhooksPath: "/webhooks/github",
});
createServer(middleware).listen(Number(process.env.PORT), "127.0.0.1", () => console.log("ready"));
