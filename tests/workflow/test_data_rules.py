from tiny_datasets import image, write_files
from workflow_runs import Project

from latefusion.pipeline.manifest import Manifest


def test_only_what_a_change_touches_is_run_again(server, tmp_path, data_dir):
    write_files(data_dir / "photos", {"cat/a.jpg": image(0), "dog/a.jpg": image(1)})
    sources = {name: server.publish(name) for name in ("pets", "cifar10")}
    sources["mine"] = {"kind": "folders", "path": "photos"}
    project = Project(tmp_path / "my project", {"data_dir": str(data_dir), "sources": sources})
    project.copy_checkout()
    targets = [f"results/cache/manifests/{name}.json" for name in sources]
    project.run(*targets)
    assert [len(Manifest.read(project.folder / target)) for target in targets] == [36, 36, 2]

    write_files(data_dir / "photos", {"dog/a.jpg": image(2)})
    package = project.root / "src/latefusion/pipeline/datasets"
    for module, line in {
        "published/pets": "EDITED = True",
        "table": 'DATASETS["new"] = Dataset("new")',
    }.items():
        with (package / f"{module}.py").open("a") as file:
            file.write(f"{line}\n")
    sources["pets"] |= {"title": "Pets", "train_share": 0.3, "shards": 9, "items": 36}
    sources["cifar10"]["archives"]["cifar-10-binary.tar.gz"]["urls"].append("http://127.0.0.1:1/mirror")
    project.config["seed"] = 1
    assert project.planned(*targets) == {
        f"cache/{stage}/{name}.json" for stage in ("sources", "manifests") for name in ("mine", "cifar10")
    }
    jobs = project.root / "src/latefusion/pipeline/planning/jobs/data.py"
    jobs.write_text(jobs.read_text().replace("\nREVISION = ", "\nREVISION = 1 + "))
    assert "cache/manifests/pets.json" in project.planned(*targets)
