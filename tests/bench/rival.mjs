// A minimal Probot app: for each pull request or CI delivery, list the files and create a check.
import { Probot, ProbotOctokit, Server } from "probot";

const { APP_ID, PRIVATE_KEY, WEBHOOK_SECRET, GITHUB_API_URL, PORT } = process.env;

async function judge(context, number, sha) {
  const listing = context.repo({ pull_number: number, per_page: 100 });
  const { data: files } = await context.octokit.rest.pulls.listFiles(listing);
  const output = { title: `${files.length} files`, summary: files.map((file) => file.filename).join("\n") };
  await context.octokit.rest.checks.create(
    context.repo({ name: "checkpoint", head_sha: sha, conclusion: "success", output }),
  );
}

function app(probot) {
  probot.on("pull_request", (context) => {
    const pull = context.payload.pull_request;
    return judge(context, pull.number, pull.head.sha);
  });
  probot.on(["check_run", "workflow_run"], async (context) => {
    const run = context.payload[context.name];
    if (run.app?.id === Number(APP_ID)) return;
    for (const pull of run.pull_requests) await judge(context, pull.number, run.head_sha);
  });
}

const server = new Server({
  host: "127.0.0.1",
  port: Number(PORT),
  webhookPath: "/webhook",
  // Checkpoint writes no line for each request either.
  loggingOptions: { autoLogging: false },
  Probot: Probot.defaults({
    appId: APP_ID,
    privateKey: PRIVATE_KEY,
    secret: WEBHOOK_SECRET,
    baseUrl: GITHUB_API_URL,
    // The retry plugin also puts each call through a limiter's timers, which would slow Probot for nothing.
    Octokit: ProbotOctokit.defaults((given) => ({ ...given, throttle: { enabled: false }, retry: { enabled: false } })),
  }),
});
await server.load(app);
await server.start();
