"""What a team can change so that each cause blocks fewer tickets."""

from boardbot.tickets.model.checkpoints import Cause

FIXES = {
    Cause.FAILED: "Read the run's last lines with `boardbot logs`, and check the agent with "
    "`boardbot doctor`.",
    Cause.STALLED: "Look in `boardbot logs` for a command that waits for input, or raise "
    "`limits.silence_minutes`.",
    Cause.TIMED_OUT: "Split the work into smaller tickets, or raise `limits.run_minutes`.",
    Cause.MEMORY: "Raise `BOARDBOT_RUN_MEMORY_MB`, or lower `BOARDBOT_MAX_CONCURRENT_RUNS`.",
    Cause.PROCESSES: "Raise `BOARDBOT_RUN_PROCESSES`, or have the build use fewer workers.",
    Cause.DISK: "Raise `BOARDBOT_RUN_DISK_MB`, or free space in `BOARDBOT_DATA_DIR`.",
    Cause.CANNOT_START: "Run `boardbot doctor`, which checks the agent's login, and "
    "`boardbot doctor --build OWNER/REPO`, which tries `setup`.",
    Cause.SERVICE: "Try the `services` with `boardbot doctor --build OWNER/REPO`.",
    Cause.VERIFY: "Check that `verify` passes with `boardbot doctor --build OWNER/REPO`, or raise "
    "`limits.repairs`.",
    Cause.CHECKS: "Put CI's commands in `verify`, so that the agent runs them before it pushes, "
    "and flaky checks in `checks.ignore`.",
    Cause.CONFLICT: "Merge sooner, or mark tickets that change the same files as blocked by each "
    "other.",
    Cause.SECRET: "Give the agent only the secrets that it needs, and list files that hold one in "
    "`.gitignore`.",
    Cause.PUSH_REFUSED: "Let the App push to `boardbot/*` in the repository's rules, and check its "
    "permissions with `boardbot doctor`.",
    Cause.MERGE_FAILED: "Check the base branch's rules against `merge.method`. If reviews or "
    "checks are slow, raise `merge.timeout_minutes`.",
    Cause.USAGE_LIMIT: "Raise the limit with the provider, or lower "
    "`BOARDBOT_MAX_CONCURRENT_RUNS`.",
    Cause.RUNS: "Agree on a plan first with `default_mode: plan_required`, or raise `limits.runs`.",
    Cause.ROUNDS: "Give the goal a nearer objective, or raise `limits.rounds`.",
    Cause.TICKET_SPEND: "Split the work, choose a cheaper `model`, or raise `limits.ticket_usd` or "
    "`limits.ticket_tokens`.",
    Cause.DAILY_SPEND: "Raise `limits.daily_usd` or `limits.daily_tokens`.",
}
