"""Peak memory on one 700 MB transcript that has a 100 MB line, and then a correction."""

from benchmarks.content import Author, Task
from benchmarks.harness import Agent, empty_home, options
from benchmarks.history import MB

_CORRECTION = Task("From now on, always indent with tabs.", "Understood, tabs from now on.")


def fill(agent: Agent, author: Author, size: int) -> None:
    while agent.path.stat().st_size < size:
        agent.append(agent.lines(author.task(enveloped=True)))


def main() -> None:
    chosen = options(__doc__, mb=700, line=100)
    with empty_home() as home:
        author = Author(seed=4)
        agent = Agent(home, author)
        fill(agent, author, (chosen.mb - chosen.line) * MB)
        agent.append(agent.lines(Task("Show me the dump.", "x" * chosen.line * MB)))
        agent.append(agent.lines(_CORRECTION))
        cost = home.first_scan()
        print(f"{agent.path.stat().st_size / MB:.0f} MB in one file: {cost}\n{cost.output}")
        if not any("indent with tabs" in lesson["summary"] for lesson in home.ask("list")):
            raise SystemExit("the correction was missed")
        print("the correction after the long line was found")


if __name__ == "__main__":
    main()
