#!/usr/bin/env python
from willow.cli import main

if __name__ == "__main__":
    main()
