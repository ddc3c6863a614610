"""Tiny releases of every published dataset in its official layout, and a loopback server to fetch them from.

    with Server() as server:
        config["sources"]["pets"] = server.publish("pets")

Each class has its own colour or mean, so classifiers can learn these datasets.
"""

import hashlib
import io
import tarfile
import threading
import wave
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import savemat

from latefusion.pipeline.datasets import table
from latefusion.pipeline.datasets.published import flowers17 as real_flowers
from latefusion.pipeline.datasets.published.voc2007 import CLASSES as VOC_CLASSES

COLOURS = np.array([[200, 40, 40], [40, 200, 40], [40, 40, 200]])
LABELS = range(len(COLOURS))
PER_CLASS = 12


class Server:
    """Serves `files`. A request uses up one entry of `faults[name]`: a status, "cut" or "stall".

    Every reply has `headers`. If-Range is held against those, unless `heeds_if_range` is cleared.
    """

    def __init__(self, *, ranges=True, context=None):
        self.files, self.faults, self.requests, self.ranges = {}, {}, [], ranges
        self.headers, self.heeds_if_range = {}, True
        self.closing = threading.Event()
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.http.owner = self
        self.scheme = "https" if context else "http"
        if context:
            self.http.socket = context.wrap_socket(self.http.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.http.shutdown()
        self.http.server_close()

    def url(self, name):
        return f"{self.scheme}://127.0.0.1:{self.http.server_port}/{name}"

    def publish(self, dataset):
        """Serve a dataset's tiny release. Gives its entry for `sources`, which leaves it no other address."""
        release = RELEASES[dataset]()
        self.files.update({f"{dataset}/{name}": content for name, content in release.items()})
        archives = {
            file.name: {
                "urls": [self.url(f"{dataset}/{file.name}")],
                "checksum": file.checksum and checksum(release[file.name]),
            }
            for file in import_module(table.describe(dataset, {}).import_name).FILES
        }
        return {"archives": archives}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server.owner, self.path[1:]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        if server.heeds_if_range and self.headers.get("If-Range") not in (None, *server.headers.values()):
            start = 0
        server.requests.append((name, start))
        fault = server.faults[name].pop(0) if server.faults.get(name) else None
        if fault == "stall":
            return server.closing.wait()
        if isinstance(fault, int) or name not in server.files:
            return self.send_error(fault or 404)
        content = server.files[name][start:]
        if start and not content:
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content)))
        if name.endswith("gz"):
            self.send_header("Content-Encoding", "gzip")  # as some real servers do
        self.end_headers()
        return self.wfile.write(content[: len(content) // 2] if fault == "cut" else content)

    def end_headers(self):
        for header in self.server.owner.headers.items():
            self.send_header(*header)
        super().end_headers()

    def log_message(self, *_):
        pass


def checksum(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def write_files(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return Path(folder)


def tar(files, compression="gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def mat(**variables):
    buffer = io.BytesIO()
    savemat(buffer, variables, do_compression=True)
    return buffer.getvalue()


def lines(rows, end="\n"):
    return "".join(f"{row}{end}" for row in rows).encode()


def pixels(label, seed=0, shape=(32, 32)):
    noise = np.random.default_rng([label, seed]).integers(-40, 41, (*shape, 3))
    return (COLOURS[label] + noise).astype(np.uint8)


def image(label, seed=0, kind="JPEG", mode="RGB"):
    buffer = io.BytesIO()
    Image.fromarray(pixels(label, seed, (36, 48))).convert(mode).save(buffer, kind)
    return buffer.getvalue()


def video(label, seed=0, title=b"four"):
    import av

    buffer = io.BytesIO()
    with av.open(buffer, "w", format="avi") as container:
        container.metadata["title"] = "#" * len(title)
        stream = container.add_stream("mpeg4", rate=25, width=48, height=32)
        for frame in range(4):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels(label, seed + frame, (32, 48)))))
        container.mux(stream.encode())
    return buffer.getvalue().replace(b"#" * len(title), title, 1)  # PyAV writes only UTF-8


def histograms(labels, seed=0, width=6):
    """Rows that are largest in the column of their label."""
    return np.random.default_rng(seed).random((len(labels), width)).round(3) + np.eye(width)[labels]


def _items():
    return [(label, n) for n in range(PER_CLASS) for label in LABELS]


def flowers17():
    rows = np.array([80 * label + n for label, n in _items()])
    files = {f"jpg/image_{row + 1:04d}.jpg": image(row // 80, row) for row in rows}
    splits = {}
    for number in (1, 2, 3):
        place = (np.arange(1360) + number) % 4
        for variable, members in {"trn": place < 2, "val": place == 2, "tst": place == 3}.items():
            splits[f"{variable}{number}"] = np.flatnonzero(members).astype(np.uint16) + 1
    release = {"17flowers.tgz": tar(files | {"jpg/files.txt": b""}), "datasplits.mat": mat(**splits)}
    for name, views in real_flowers.DISTANCES.items():
        matrices = {variable: np.zeros((1360, 1360), np.uint8) for variable in views.values()}
        for seed, matrix in enumerate(matrices.values()):
            points = histograms(rows // 80, seed)
            matrix[np.ix_(rows, rows)] = 20 * np.abs(points[:, None] - points).sum(axis=2)
        release[name] = mat(**matrices)
    return release


def pascal_sentence():
    images = {f"{VOC_CLASSES[label]}/2008_{n:05d}{label}.jpg": image(label, n) for label, n in _items()}
    rows = (
        f'<tr><td><img src="{name}"></td><td><table><tr><td> A {name.partition("/")[0]}.</td></tr>\n'
        f"<tr><td>Sun &amp; sky.</table></tr>"
        for name in images
    )
    page = lines(['<html><body><img src="../logo.jpg"><table>', *rows, "</table></body></html>"])
    return {"pascal-sentences.html": page, **images}


def pascal_captions():
    release = pascal_sentence()
    return release | {"pascal-captions.html": release["pascal-sentences.html"]}


def tone(label, seed=0):
    """A fifth of a second, whose pitch tells its label."""
    buffer, rng = io.BytesIO(), np.random.default_rng([label, seed])
    samples = np.sin(np.arange(1600) * 0.3 * (label + 1)) + rng.normal(0, 0.1, 1600)
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((8000 * samples).astype("<i2").tobytes())
    return buffer.getvalue()


def spoken_digits():
    takes = {f"{label}_voice{n % 6}_{n // 6}": tone(label, n) for label, n in _items()}
    files = {f"fsdd/recordings/{name}.wav": data for name, data in (takes | {"0_voice0_10": tone(0)}).items()}
    return {"free-spoken-digit-dataset-1.0.10.tar.gz": tar(files)}


def wikipedia():
    files, variables = {}, {}
    for name, suffix, items in (("train", "tr", _items()[:24]), ("test", "te", _items()[24:])):
        rows = (f"text{label}-{n}\timage{label}{n}\t{label + 1}" for label, n in items)
        files[f"{name}set_txt_img_cat.list"] = lines(rows)
        files |= {
            f"images/{('art', 'biology', 'geography')[c]}/image{c}{n}.jpg": image(c, n) for c, n in items
        }
        labels = [label for label, _ in items]
        variables |= {f"I_{suffix}": histograms(labels, 0, 8), f"T_{suffix}": histograms(labels, 1, 4)}
    files["raw_features.mat"] = mat(**variables)
    return {
        "wikipedia_dataset.zip": zipped({f"wikipedia_dataset/{name}": data for name, data in files.items()})
    }


def _batch(items, coarse=b""):
    return b"".join(coarse + bytes([c]) + pixels(c, n).transpose(2, 0, 1).tobytes() for c, n in items)


def cifar10():
    files = {f"data_batch_{n + 1}.bin": _batch(_items()[3 * n : 3 * n + 3]) for n in range(5)}
    files["test_batch.bin"] = _batch(_items()[15:])
    files["batches.meta.txt"] = b"airplane\nautomobile\nbird\n\n"
    return {"cifar-10-binary.tar.gz": tar({f"cifar-10-batches-bin/{n}": data for n, data in files.items()})}


def cifar100():
    files = {"train.bin": _batch(_items()[:15], b"\x13"), "test.bin": _batch(_items()[15:], b"\x13")}
    files["fine_label_names.txt"] = b"apple\naquarium_fish\nbaby\n"
    return {"cifar-100-binary.tar.gz": tar({f"cifar-100-binary/{n}": data for n, data in files.items()})}


def pets():
    breeds = ("Abyssinian", "american_bulldog", "Egyptian_Mau")
    disguises = {0: ("PNG", "RGBA"), 1: ("GIF", "P"), 2: ("JPEG", "CMYK")}
    images = {f"images/{breeds[c]}_{n}.jpg": image(c, n, *disguises.get(n, ())) for c, n in _items()}
    images |= {"images/Abyssinian_100.jpg": image(0), "images/Abyssinian_100.mat": b"not listed"}
    rows = [f"{breeds[label]}_{n} {label + 1} 1 1" for label, n in _items()]
    lists = {"annotations/trainval.txt": lines(rows[:18]), "annotations/test.txt": lines(rows[18:])}
    return {"images.tar.gz": tar(images, compression=""), "annotations.tar.gz": tar(lists)}


def voc2007():
    release = {}
    for digit, (half, items) in enumerate({"trainval": _items()[:18], "test": _items()[18:]}.items()):
        # Class 19 is a difficult object in every image, and the last two show two classes and none.
        shown = {f"{digit}{n:04d}{label}": [label] for label, n in items}
        shown |= {f"{digit}99998": [0, 1], f"{digit}99999": []}
        files = {f"JPEGImages/{name}.jpg": image([*c, 0][0], int(name)) for name, c in shown.items()}
        for label, name in enumerate(VOC_CLASSES):
            absent = 0 if label == 19 else -1
            rows = (f"{item} {1 if label in labels else absent:2d}" for item, labels in shown.items())
            files[f"ImageSets/Main/{name}_{half}.txt"] = lines(rows)
        archive = tar({f"VOCdevkit/VOC2007/{name}": data for name, data in files.items()}, compression="")
        release[f"VOC{half}_06-Nov-2007.tar"] = archive
    return release


def ucf101():
    classes = ("ApplyEyeMakeup", "Archery", "HandStandPushups")
    names = [(c, n, f"v_{classes[c]}_g{n + 1:02d}_c01.avi") for c, n in _items()]
    lists = {
        "classInd.txt": [f"{label + 1} {name}" for label, name in enumerate(classes)],
        "trainlist01.txt": [f"{classes[c]}/{name} {c + 1}" for c, _, name in names[:21]],
        "testlist01.txt": [f"{classes[c]}/{name}" for c, _, name in names[21:]],
    }
    videos = {f"UCF101/{name.replace('HandStand', 'Handstand')}": video(c, n) for c, n, name in names}
    splits = {f"ucfTrainTestlist/{name}": lines(rows, "\r\n") for name, rows in lists.items()}
    return {"UCF101_videos.zip": zipped(videos), "UCF101TrainTestSplits-RecognitionTask.zip": zipped(splits)}


def ccv():
    files = {"categoryName.txt": b"Basketball\r\nIce Skating\r\nDog\r\n"}
    labels = [label for label, _ in _items()]
    flags = np.eye(3, dtype=int)[labels]
    flags[-2:] = [[0, 0, 0], [1, 0, 1]]
    for seed, part in enumerate(("train", "test")):
        files[f"{part}VidID.txt"] = lines(f"-{part}{row}" for row in range(len(labels)))
        files[f"{part}Label.txt"] = lines((" ".join(map(str, row)) for row in flags), " \n")
        for width, view in enumerate(("SIFT", "STIP", "MFCC"), 4):
            rows = (" ".join(map(str, row)) for row in histograms(labels, seed, width))
            files[f"{view}-{part}Feature.txt"] = lines(rows, " \n")
    return {"CCV.zip": zipped(files)}


RELEASES = {
    release.__name__: release
    for release in (
        flowers17,
        pascal_sentence,
        pascal_captions,
        spoken_digits,
        wikipedia,
        cifar10,
        cifar100,
        pets,
        voc2007,
        ucf101,
        ccv,
    )
}
