"""`python -m romclevr`."""

from romclevr.cli import main

if __name__ == "__main__":
    main()
