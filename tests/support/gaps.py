"""What a dry run may lack, what that may cause, and bugs that have nothing to do with it."""

from support.engine import CONNECT

# Each leaves `got`, which is not what production would give.
GAPS = {
    "absent Variable": "got = Variable.get('absent', None)",
    "Variable that is tried": "try:\n    got = Variable.get('absent')\nexcept Exception:\n    got = None",
    "absent environment variable": "got = os.getenv('ABSENT')",
    "absent conf key": "got = context['dag_run'].conf.get('absent')",
    "absent Param": "got = context['params'].get('absent')",
    "blocked call": f"try:\n    got = {CONNECT}\nexcept OSError:\n    got = None",
    "deployment's file": "got = open('/srv/absent').read() if os.path.exists('/srv/absent') else None",
    "absent program": "try:\n    got = subprocess.check_output(['no-such-tool'])\nexcept OSError:\n    got = None",
    "failing program": "got = subprocess.run('no-such-tool', shell=True, capture_output=True).stdout or None",
    "read while parsing": "got = PARSED",
}
BUGS = {
    "1 / 0": "ZeroDivisionError",
    "'rows: ' + 3": "TypeError",
    "len(None)": "TypeError",
    "{'a': 1}['b']": "KeyError",
    "'report'.uper()": "AttributeError",
    "int('x')": "ValueError",
    "raise ValueError('no')": "ValueError",
    "__import__('json').loads('{')": "JSONDecodeError",
    "helper(0)": "ZeroDivisionError",
}
USES = [
    "got.upper()",
    "len(got)",
    "helper(got)",
    "assert got, 'nothing'",
    "Box(got).size()",
    "rows = [got]\nrows[0][0]",
]
NOISE = ["", "print(got)", "label = f'{got}'", "if got:\n    print('found')", "helper(1)", "Box('a').items"]
HEAD = """
import subprocess
PARSED = os.getenv("ABSENT_WHILE_PARSING")
def helper(n): return 1 / n
class Box:
    def __init__(self, items): self.items = items
    def size(self): return len(self.items)
"""


def tasks_of(bodies):
    tasks = (
        f"@task\ndef t{number}(**context):\n" + "".join(f"    {line}\n" for line in body.split("\n")) + f"t{number}()\n"
        for number, body in enumerate(bodies)
    )
    return HEAD + "".join(tasks)
