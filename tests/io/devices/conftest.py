"""One known movement, written in every format."""

import re
import zipfile
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from surgeme.core.stream import Stream
from surgeme.simulate.drilling_files import write_ndi, write_netft

COUNT, RATE, LOST = 40, 20, 7
TIME = np.arange(COUNT) / RATE
POSITION = np.column_stack([100 + 30 * np.sin(TIME), 7.25 * TIME - 50, -900 + 9 * TIME**2])
TURNS = Rotation.from_rotvec(np.column_stack([0.3 + TIME / 4, -TIME / 3, 0.2 * TIME + 1]))
QUATERNIONS = TURNS.as_quat(scalar_first=True)
WRENCH = np.column_stack([np.sin(TIME * k) + 0.123 for k in range(1, 7)])
MATRICES = np.tile(np.eye(4), (COUNT, 1, 1))
MATRICES[:, :3, :3], MATRICES[:, :3, 3] = TURNS.as_matrix(), POSITION


def cells(values, mark=","):
    return mark.join(f"{value:.7f}" for value in np.ravel(values))


def text(header, row):
    def write(path):
        path.write_text("\n".join([header, *map(row, range(COUNT))]).lstrip() + "\n", "utf-8")

    return write


def track_export(path):
    position = np.where(np.arange(COUNT)[:, None] == LOST, np.nan, POSITION)
    write_ndi(path, [Stream(TIME, {"position": position, "orientation": QUATERNIONS})], 5000)


def newer_track_row(i):
    """The first tool's markers come and go, which moves the second tool along the row."""
    stamp = f"{9000 + 3 * i},{1.7e9 + TIME[i]:.6f},1"
    first = f"OK,1,0,0,0,{i},2,3,0.1,{i % 3}" + ",OK,5,6,7" * (i % 3)
    pose = f"OK,{cells(QUATERNIONS[i])},{cells(POSITION[i])}"
    pose = "Too Few Markers" + ",-3.697314E28" * 7 if i == LOST else pose
    return f"2,Port 0x01: A,{stamp},{first},Port 0x0A: B,{stamp},{pose},0.2,1,Missing,,,"


def euler_row(i):
    angles = TURNS[i].as_euler("ZYX", degrees=True)
    state = "Bad Fit" if i == LOST else "OK"
    return f"1,Port 1: A,{8 * i + 80},1,{state},{cells(angles)},{cells(POSITION[i])},0.1,0"


def api_row(i):
    pose = f"Enabled,{cells(QUATERNIONS[i])},{cells(POSITION[i])},0.1"
    pose = "Missing,,,,,,,," if i == LOST else pose
    strays = "Port:65535,0,Missing,,,,,,,,,1,OK,1,2,3"
    row = f"2,A s/n:1,{(2**32 - 30 + 3 * i) % 2**32},Port:1,0,{pose},0,,{3 * i},{strays}"
    return f"\n{API},Marker0.Status,Tx,Ty,Tz\n{row}" if i == 20 else row


def sequence_row(i, equals=" = "):
    fields = {
        "ProbeToTrackerTransform": cells(MATRICES[i], " "),
        "ProbeToTrackerTransformStatus": "INVALID" if i == LOST else "OK",
        "Timestamp": 300 + TIME[i],
        "ImageStatus": "INVALID",
    }
    return "\n".join(f"Seq_Frame{i:04}_{key}{equals}{value}" for key, value in fields.items())


def with_pictures(header, equals, ending):
    def write(path):
        text(header, lambda i: sequence_row(i, equals))(path)
        noise = zlib.compress(np.random.default_rng(0).bytes(3000))
        path.write_bytes(path.read_bytes() + ending + noise + b"\nSeq_Frame0001_Timestamp = 9\n")

    return write


def slicer_row(i):
    return sequence_row(i).replace("Transform = ", "Transform =").replace("erT", "er-SequenceT")


def slicer_bundle(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        header = "\n".join(["NDims = 3", *map(slicer_row, range(COUNT)), "ElementDataFile = LOCAL"])
        bundle.writestr("Scene/Data/Probe.seq.mha", header)


def perk_row(i):
    matrix = cells(np.eye(4) if i == LOST else MATRICES[i], " ")
    stamp = f'<log TimeStampSec="{i // RATE}" TimeStampNSec="{i % RATE * 50_000_000}"'
    row = f'{stamp} type="transform" DeviceName="Needle" transform="{matrix}"/>'
    if message := {0: "Insert", 10: "Advance", 30: "End"}.get(i):
        row += f'{stamp} type="message" message="{message}"/>'
    return row + "</TransformRecorderLog>" * (i == COUNT - 1)


def bag(version, storage=None):
    def write(path):
        topics = {
            "/PSM1/base_frame": "PoseStamped",
            "/PSM1/measured_cp": "PoseStamped",
            "/PSM1/local/measured_cp": "PoseStamped",
            "/PSM1/setpoint_cp": "PoseStamped",
            "/PSM1/body/measured_cf": "WrenchStamped",
            "/PSM1/measured_js": "JointState",
            "/PSM1/jaw/measured_js": "JointState",
            "/dvrk/MTML/position_cartesian_current": "TransformStamped",
        }
        write_bag(path, version, topics, storage)

    return write


def write_bag(path, version, topics, storage=None):
    pytest.importorskip("rosbags")
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if version == 1 else Stores.ROS2_HUMBLE)
    names = {name.rpartition("/")[2]: name for name in store.types}
    names["Time"] = "builtin_interfaces/msg/Time"
    new = SimpleNamespace(**{short: store.types[name] for short, name in names.items()})

    def message(topic, kind, i):
        stamp = new.Time(1_700_000_000 + i // RATE, i % RATE * 50_000_000)
        header = new.Header(*[i][: version == 1], new.Time(0, 0) if i == LOST else stamp, "base")
        place = POSITION[i] / 1000 + bool(re.search("local|setpoint|base", topic))
        turn = new.Quaternion(*np.roll(QUATERNIONS[i], -1))
        moved = new.TransformStamped(header, "needle", new.Transform(new.Vector3(*place), turn))
        joints = np.full(1 if "jaw" in topic else 6, TIME[i])
        wrench = new.Wrench(new.Vector3(*WRENCH[i, :3]), new.Vector3(*WRENCH[i, 3:]))
        return {
            "PoseStamped": lambda: new.PoseStamped(header, new.Pose(new.Point(*place), turn)),
            "TransformStamped": lambda: moved,
            "TFMessage": lambda: new.TFMessage([moved]),
            "WrenchStamped": lambda: new.WrenchStamped(header, wrench),
            "JointState": lambda: new.JointState(header, [], joints, joints[:0], joints[:0]),
        }[kind]()

    options = {"storage_plugin": rosbag2.StoragePlugin[storage]} if storage else {}
    writer = rosbag1.Writer(path) if version == 1 else rosbag2.Writer(path, version=8, **options)
    encode = store.serialize_ros1 if version == 1 else store.serialize_cdr
    with writer:
        for topic, kind in topics.items():
            connection = writer.add_connection(topic, names[kind], typestore=store)
            for i in range(COUNT):
                raw = encode(message(topic, kind, i), names[kind])
                writer.write(connection, 1_700_000_005 * 10**9 + i * 50_000_000, raw)


def deeplabcut_row(i):
    return f"{i},1,{i},1,{cells(POSITION[i, :2])},{0.1 if i == LOST else 0.99}"


def kinovea_row(i):
    stamp = f"0:00:{i // RATE:02}:{i % RATE * 5:02}"
    return f"{stamp} {cells(POSITION[i, :2], ' ').replace('.', ',')} "


BLOCK = "Frame,Time [sec],Face,State,Q0,Qx,Qy,Qz,Tx,Ty,Tz,Error,Markers,State,Tx,Ty,Tz"
API = "#Tools,ToolInfo,Frame#,PortHandle,Face#,TransformStatus,Q0,Qx,Qy,Qz,Tx,Ty,Tz,Error,#Markers"
EULER = "Tools,Port 1: A,Frame,Face,State,Rz,Ry,Rx,Tx,Ty,Tz,Error,Markers"
DAQ = (
    '"Force X (lbf)","Force Y (lbf)","Force Z (lbf)","Torque X (N-mm)","Torque Y (N-mm)",'
    '"Torque Z (N-mm)","Frequency = 320","Averaging Level = 16","F/T Serial Number = FT1"'
)
DAQ_UNITS = np.repeat([4.4482216152605, 1e-3], 3)
DEEPLABCUT = (
    "scorer,n,n,n,n,n,n\nindividuals,left,left,left,right,right,right\n"
    "bodyparts,tip,tip,tip,tip,tip,tip\ncoords,x,y,likelihood,x,y,likelihood"
)


def sample(format, tool, write, unit="mm", lost=True, **source):
    return SimpleNamespace(
        format=format, tool=tool, write=write, unit=unit, lost=lost, source=source
    )


BINARY = "mha|nrrd|bundle|ros|mcap|tf"
SAMPLES = {
    "track export": sample("ndi", "port_1", track_export),
    "newer track export": sample(
        "ndi", "port_10", text(f"Tools,Port 0x01: A,{BLOCK},Port 0x0A: B,{BLOCK}", newer_track_row)
    ),
    "aurora with angles": sample("ndi", "port_1", text(EULER, euler_row), rate=RATE),
    "api log": sample("ndi", "port_1", text(API, api_row)),
    "net ft counts": sample(
        "ati-netft",
        "force",
        lambda path: write_netft(
            path, Stream(TIME, {"force": WRENCH[:, :3], "torque": WRENCH[:, 3:]})
        ),
        lost=False,
    ),
    "daq": sample(
        "ati-daq",
        "force",
        text(DAQ, lambda i: '"' + cells(WRENCH[i] / DAQ_UNITS, '","') + '"'),
        lost=False,
    ),
    "mha": sample(
        "plus", "ProbeToTracker", with_pictures("NDims = 3", " = ", b"ElementDataFile = LOCAL\n")
    ),
    "nrrd": sample("plus", "ProbeToTracker", with_pictures("NRRD0004\nencoding: gz", ":=", b"\n")),
    "slicer": sample("plus", "ProbeToTracker", text("NDims = 3", slicer_row)),
    "slicer bundle": sample("plus", "ProbeToTracker", slicer_bundle),
    "perk": sample("perk-tutor", "Needle", text("<TransformRecorderLog>", perk_row)),
    "deeplabcut": sample(
        "deeplabcut", "right_tip", text(DEEPLABCUT, deeplabcut_row), "px", rate=20
    ),
    "kinovea": sample(
        "kinovea",
        "trajectory",
        text("#Kinovea Trajectory data export\n#T X Y", kinovea_row),
        "unknown",
        False,
    ),
    "ros 1": sample("ros", "PSM1", bag(1)),
    "ros 2": sample("ros", "PSM1", bag(2)),
    "mcap": sample("ros", "PSM1", bag(2, "MCAP")),
    "ros trackers": sample(
        "ros",
        "ndi_b",
        lambda path: write_bag(path, 1, {"/ndi/a": "PoseStamped", "/ndi/b": "PoseStamped"}),
    ),
    "tf": sample("ros", "needle", lambda path: write_bag(path, 2, {"/tf": "TFMessage"})),
    "matrices": sample(
        "matrix",
        "tool",
        text("", lambda i: "\n".join(cells(row, " ") for row in MATRICES[i].T)),
        "unknown",
        False,
        rate=RATE,
    ),
    "table": sample(
        "table",
        "tool",
        text(
            "time,x (mm),y,z,qw,qx,qy,qz",
            lambda i: cells([TIME[i], *POSITION[i], *QUATERNIONS[i] * (i != LOST)]),
        ),
    ),
    "track": sample(
        "track",
        "tip",
        text(
            "frame,time,x,y,confidence,status",
            lambda i: (
                f"{i},{cells([TIME[i], *POSITION[i, :2]])},1,"
                + ("lost" if i == LOST else "tracked")
            ),
        ),
        "px",
    ),
}


@pytest.fixture(scope="session")
def truth():
    channels = {"position": POSITION, "orientation": QUATERNIONS}
    channels |= {"force": WRENCH[:, :3], "torque": WRENCH[:, 3:]}
    formats = {sample.format for sample in SAMPLES.values()}
    return SimpleNamespace(time=TIME, channels=channels, lost=LOST, formats=formats)


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """A function from a sample's name to its file, whose own name tells nothing."""
    folder = tmp_path_factory.mktemp("formats")

    def path_of(name):
        path = folder / f"sample{list(SAMPLES).index(name)}"
        if not path.exists():
            SAMPLES[name].write(path)
        return path

    return path_of


@pytest.fixture(params=SAMPLES)
def example(request, written):
    return SimpleNamespace(**vars(SAMPLES[request.param]), path=written(request.param))


@pytest.fixture(params=[name for name in SAMPLES if not re.search(BINARY, name)])
def text_example(request, written):
    return SimpleNamespace(**vars(SAMPLES[request.param]), path=written(request.param))
