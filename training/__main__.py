"""Rebuild every weight that ships, from the labels here and the public corpora."""

import argparse
from pathlib import Path

from training.downloads import checkout, download
from training.model import train as model
from training.parameters import train as parameters
from training.parameters.public import REPOSITORIES

parser = argparse.ArgumentParser("python -m training", description=__doc__)
parser.add_argument("corpora", type=Path, help="the folder that the public corpora are downloaded to")
parser.add_argument("--only", choices=["model", "parameters"])
arguments = parser.parse_args()

download(arguments.corpora)
if arguments.only != "parameters":
    model.train(arguments.corpora)
if arguments.only != "model":
    checkouts = {name: checkout(name, commit, arguments.corpora) for name, commit in REPOSITORIES.items()}
    parameters.train(arguments.corpora, checkouts)
