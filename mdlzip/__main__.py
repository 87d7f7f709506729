"""`python -m mdlzip`."""

from mdlzip.cli import main

if __name__ == "__main__":
    main()
