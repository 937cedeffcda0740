# Sourced by gate.sh. `concerns_us ROLE` fails if the event in $event needs no Python.

# The host may have been started below the project.
project=${CLAUDE_PROJECT_DIR:-$PWD}
until [ -d "$project/contracts" ] || [ -e "$project/verifier.toml" ] || [ "$project" = "${project%/*}" ]; do
    project=${project%/*}
done
state=$project/.verifier

concerns_us() {
    case $1:$event in
    tool:*'"Agent"'* | tool:*'"Task"'* | tool:*'"TaskOutput"'* | tool:*'"forked"'* | tool:*'"SendMessage"'*) ;;
    tool:*'"Workflow"'*) ;;
    tool:*'"agent_id"'*)
        case $event in *'verifier '* | *'verifier__'*) return 0 ;; esac
        # Cutting a string takes a shell quadratic time, so a long event is first cut to its start.
        id=$event
        [ ${#event} -lt 2000 ] || id=$(printf %.2000s "$event")
        id=${id#*\"agent_id\":\"}
        [ ! -f "$state/free/${id%%\"*}" ]
        ;;
    tool:*) main_has_contract ;;
    prompt:* | rewake:*)
        [ "$1" = prompt ] || [ "${CLAUDE_CODE_ENTRYPOINT-}" = cli ] || return 1
        case $event in *task-notification* | *agent-message*) ;; *) [ "$1" = prompt ] && has_turns ;; esac
        ;;
    end:*'"teammate"'*) ;;
    end:*) has_work_at_the_end ;;
    esac
}
