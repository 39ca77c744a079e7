"""The allow-list of what a file may do and still leave its process fit for the next file.

A wrong no only costs a fork. All of this either makes a new object, or reads.
"""

import builtins
import re

from dagtest.workers.parse_time import ParseTimeCode

_LIBRARY_NAMES = re.compile(
    r"""
      airflow\.([\w.]+\.)?(
          [A-Z]\w*(Operator|Sensor|Timetable)(\.partial)? | DAG | dag | task(\.[a-z_]+)? | task_group | TaskGroup
        | chain | chain_linear | cross_downstream | Label | Param | Asset | Dataset | Variable\.get
        | TriggerRule\.[A-Z_]+ | WeightRule\.[A-Z_]+ )
    | datetime\.(datetime | date | time | timedelta | timezone(\.utc)?)
    | pendulum\.(datetime | date | duration | timezone | UTC)
    | os\.(getenv | environ\.get | path\.(join | dirname | basename | abspath | splitext))
    | pathlib\.Path | textwrap\.dedent | json\.(dumps | load | loads) | yaml\.safe_load | typing\.[A-Z]\w+
    """,
    re.VERBOSE,
)
_BUILTINS = """__doc__ __name__ all any bool dict enumerate filter float int isinstance len list map max min open print
    range reversed round set sorted str sum tuple zip"""
_ATTRIBUTES = """append capitalize endswith expand expand_kwargs extend format get items join keys lower name output
    override parent parents partial read read_text replace resolve set_downstream set_upstream split startswith stem
    strip task_id title upper values"""
_OTHER_BUILTINS = (vars(builtins).keys() | {"__builtins__"}) - set(_BUILTINS.split())


def leaves_no_trace(code: ParseTimeCode) -> bool:
    return (
        not code.changes_objects
        and code.names.isdisjoint(_OTHER_BUILTINS)
        and code.attributes.issubset(_ATTRIBUTES.split())
        and all(map(_LIBRARY_NAMES.fullmatch, code.library_names))
    )
