# Sourced by gate.sh. `concerns_us ROLE` fails if the event in $event needs no Python.

find_project "${COPILOT_PROJECT_DIR:-$PWD}"
export COPILOT_VERIFIER_PID="$PPID"
# The registered command has a trap for this hook's exit status.
[ "$4" != preToolUse ] || replace_shell=

concerns_us() {
    case $1:$event in
    preToolUse:*'"task"'* | preToolUse:*'"write_agent"'*) ;;
    preToolUse:*) calls_are_watched agentId ;;
    postToolUse*) awaits_results || calls_are_watched agentId ;;
    userPromptSubmitted:*'"agentId":'*) ;;
    # A notification has no prose, and begins no turn.
    userPromptSubmitted:*'<system_notification>'*) return 1 ;;
    userPromptSubmitted:*) awaits_results || has_turns ;;
    # It fires for a subagent too, before its subagentStop.
    agentStop:*'"agentId":'*) return 1 ;;
    agentStop:* | sessionEnd:*) awaits_results || has_work_at_the_end ;;
    esac
}
