"""mdlzip as a codec for array libraries, which find it through entry points."""
