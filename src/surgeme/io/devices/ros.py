"""ROS 1 and 2 bags, through `rosbags`.

Only the standard message types are read, by their standard definitions: `rosbags` would turn the
definitions stored in a bag into code.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.io.devices.ros_topics import Sample, is_command, streams_of

_ROS1, _MCAP, _SQLITE = b"#ROSBAG V", b"\x89MCAP", b"SQLite format 3"
_METADATA = "metadata.yaml"
_TF = "TFMessage"


def _pose(place: Any, turn: Any) -> tuple[float, ...]:
    return place.x, place.y, place.z, turn.w, turn.x, turn.y, turn.z


def _wrench(wrench: Any) -> tuple[float, ...]:
    force, torque = wrench.force, wrench.torque
    return force.x, force.y, force.z, torque.x, torque.y, torque.z


_TYPES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "Pose": ("pose", lambda m: _pose(m.position, m.orientation)),
    "PoseStamped": ("pose", lambda m: _pose(m.pose.position, m.pose.orientation)),
    "PoseWithCovarianceStamped": ("pose", lambda m: _TYPES["Pose"][1](m.pose.pose)),
    "TransformStamped": ("pose", lambda m: _pose(m.transform.translation, m.transform.rotation)),
    "PointStamped": ("pose", lambda m: (m.point.x, m.point.y, m.point.z)),
    "Wrench": ("wrench", _wrench),
    "WrenchStamped": ("wrench", lambda m: _wrench(m.wrench)),
    "JointState": ("joints", lambda m: m.position.tolist()),
}


def recognise(path: Path, head: str) -> bool:
    if path.is_dir():
        return (path / _METADATA).is_file()
    return "rosbag2_bagfile_information" in head or _magic(path).startswith((_ROS1, _MCAP, _SQLITE))


def read(path: Path, source: Source) -> Recording:
    samples: dict[tuple[str, str], list[Sample]] = defaultdict(list)
    try:
        for topic, kind, sample in _samples(path):
            samples[topic, kind].append(sample)
    except ImportError:
        raise InputError("is a ROS bag. To read it: pip install 'surgeme[ros]'", path) from None
    except InputError:
        raise
    except Exception as error:  # a damaged bag fails in SQLite, zstd, lz4, struct or YAML alike
        raise InputError(
            f"cannot be read as a ROS bag ({error}). If it was cut off, reindex it.", path
        ) from None
    return Recording(streams_of(samples, path))


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _samples(path: Path) -> Iterator[tuple[str, str, Sample]]:
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    first = path.is_file() and _magic(path).startswith(_ROS1)
    types = get_typestore(Stores.ROS1_NOETIC if first else Stores.ROS2_HUMBLE)
    decode: Any = types.deserialize_ros1 if first else types.deserialize_cdr
    bag = path.parent if path.name == _METADATA else path
    reader: Any = rosbag1.Reader(bag) if first else rosbag2.Reader(bag)
    with reader:
        for connection, received, raw in reader.messages(_wanted(reader.connections, path)):
            name, topic = _type(connection), connection.topic
            if name != _TF:
                found = [(topic, decode(raw, connection.msgtype))]
            else:
                name = "TransformStamped"
                if (tf := f"tf2_msgs/msg/{_TF}") not in types.types:
                    _add_tf(types, tf)
                found = [(f"{t.child_frame_id}/tf", t) for t in decode(raw, tf).transforms]
            kind, values = _TYPES[name]
            for topic, message in found:
                stamp = message.header.stamp if hasattr(message, "header") else None
                seconds = stamp.sec + stamp.nanosec * 1e-9 if stamp else 0.0
                yield topic, kind, (seconds, received * 1e-9, values(message))


def _add_tf(types: Any, name: str) -> None:
    from rosbags.typesys import get_types_from_msg

    types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))


def _type(connection: Any) -> str:
    match = re.fullmatch(r"(?:geometry_msgs|sensor_msgs|tf2_msgs|tf)/msg/(\w+)", connection.msgtype)
    return "" if not match else _TF if match[1] == "tfMessage" else match[1]


def _wanted(connections: list[Any], path: Path) -> list[Any]:
    """What was measured. /tf lists every link of a robot, so it serves only if no pose does."""
    wanted = [c for c in connections if _type(c) in _TYPES and not is_command(c.topic)]
    if not any(_TYPES[_type(c)][0] == "pose" for c in wanted):
        wanted += [c for c in connections if _type(c) == _TF and "static" not in c.topic]
    if not wanted:
        topics = ", ".join(sorted({c.topic for c in connections})[:12]) or "none"
        raise InputError(
            f"has no measured pose, wrench or joint topic (found: {topics}). Record one.", path
        )
    return wanted
