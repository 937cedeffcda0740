# Sourced by gate.sh. `concerns_us ROLE` fails if the event in $event needs no Python.

find_project "$PWD"
export CODEX_VERIFIER_PID="$PPID"

concerns_us() {
    case $1:$event in
    *Tool*:*spawn_agent* | *Tool*:*followup_task* | *Tool*:*send_input* | *Tool*:*send_message*) ;;
    PostToolUse:*) awaits_results || calls_are_watched agent_id ;;
    PreToolUse:*) calls_are_watched agent_id ;;
    UserPromptSubmit:*) awaits_results || has_turns ;;
    Stop:* | SessionEnd:* | Interrupt:*) awaits_results || has_work_at_the_end ;;
    esac
}
