from arena.evals import Grade, Task, grade_safely, make_grader


def grade(name: str, answer: str, *references: str, **options: str) -> Grade:
    return grade_safely(make_grader(name, options), Task(answer, references))
