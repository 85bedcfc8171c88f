"""The fixed work of each step. Operations on long strings and lists add to it through `values.work`."""

from inkterm.runtime import steps, terminators
from inkterm.runtime.block import Block, Step

_DISPATCH_WORK = 3
_FUNCTIONS_BY_WORK: dict[int, list[object]] = {
    0: [steps.push_constant, steps.read_global, steps.discard_value, steps.duplicate_value],
    2: [
        *(steps.apply_binary_operator, steps.apply_unary_operator, steps.write_global, steps.declare_temp),
        *(steps.write_temp, steps.count_visit, steps.apply_operator_to_constant),
    ],
    4: [
        steps.begin_string,
        steps.emit_events,
        steps.print_top_value,
        terminators.handle_end_of_content,
        terminators.execute_done,
    ],
    5: [terminators.call_static_target, terminators.start_thread, steps.execute_choice_point],
    8: [
        *(steps.call_builtin, steps.reference_temp),
        *(terminators.divert_to_variable, terminators.return_from_tunnel),
    ],
    16: [terminators.call_variable_target, terminators.call_external_or_fallback],
}
_WORK_BY_FUNCTION = {
    function: work for work, functions in _FUNCTIONS_BY_WORK.items() for function in functions
}
"""The cost of each step that does not cost 1. The unit is about 40 ns of generated code."""


def compute_work(block: Block, block_steps: list[Step]) -> int:
    """Return the work of executing `block`, whose translation is `block_steps`."""
    work = _DISPATCH_WORK if block.is_checkpoint and not block.callee else 0
    for step in block_steps:
        work += _WORK_BY_FUNCTION.get(step[0], 1)
    return work
