"""The built-in agents. Each is one standalone file with `build(model, tools, system_prompt)`."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from playground.i18n import N_
from playground.refusal import Refusal

GRAPHS = {
    "agent_loop": N_("The loop built by hand, with its own tool node."),
    "tool_node": N_("The same loop, with the prebuilt ToolNode."),
    "create_agent": N_("LangChain's ready-made agent."),
    "create_react_agent": N_("Deprecated: the older ready-made agent that many tutorials use."),
    "typed_state": N_("Pydantic state with more keys, a trimmed history and a retry node."),
    "react_text": N_("ReAct in plain text, for a model that has no tool calling."),
    "support_desk": N_("A fixed workflow, for when some questions must go to a person."),
    "plan_and_execute": N_("Plan first, then do each step: for tasks with several parts in order."),
    "reflection": N_("Draft, critique and revise: for writing that is worth a second look."),
    "map_reduce": N_("Split the work with Send: for parts that can be done at the same time."),
    "supervisor": N_("One model hands work to two agents: for when each needs its own prompt and tools."),
    "long_term_memory": N_("Keep facts in a store, to know the user in the next conversation too."),
    "middleware": N_("create_agent with a call limit and summaries, to keep long conversations cheap."),
}
DEPRECATED = {"create_react_agent"}

# The gallery: questions for each of its graphs, in the order to ask them.
EXAMPLES: dict[str, tuple[str, ...]] = {
    "react_text": (
        N_("What is the weather in Tokyo?"),
        N_("How much warmer is Hangzhou than Beijing?"),
    ),
    "support_desk": (
        N_("How long does delivery take?"),
        N_("I forgot my password. What should I do?"),
        N_("I want to complain to a manager."),
    ),
    "plan_and_execute": (
        N_("Find the temperature difference between Shanghai and Harbin."),
        N_("Calculate 12 * 7, then add 16, then check the weather in Paris."),
    ),
    "reflection": (
        N_("Write an email to Ms Lee asking for Friday off. Mention that my report is finished."),
        N_("Write a note to the team saying that the meeting has moved to 3 pm."),
    ),
    "map_reduce": (
        N_("Which is warmest: Beijing, Shanghai, Guangzhou or Harbin?"),
        N_("Check the weather in London and Paris, and calculate 365 * 24."),
    ),
    "supervisor": (
        N_("What is the average temperature of Beijing and Shenzhen?"),
        N_("What is 15% of 240?"),
    ),
    "long_term_memory": (
        N_("My name is Ada and I live in Chengdu."),
        N_("What is the weather where I live?"),
        N_("What do you know about me?"),
    ),
    "middleware": (
        N_("My name is Ada."),
        N_("What is the weather in Tokyo?"),
        N_("Which is warmer, London or Paris?"),
        N_("What is my name?"),
    ),
}


def builder(name: str) -> Callable[..., Any]:
    if name not in GRAPHS:
        raise Refusal("unknown_graph", name=name, known=", ".join(GRAPHS))
    build: Callable[..., Any] = import_module(f"{__name__}.{name}").build
    return build


def source(name: str) -> str:
    return (Path(__file__).parent / f"{name}.py").read_text(encoding="utf-8")
