"""The same as `reqclass optimize`."""

from reqclass.app.scripts import run_script

if __name__ == "__main__":
    run_script("optimize")
