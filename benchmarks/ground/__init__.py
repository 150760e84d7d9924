"""The proving ground: real applications, tasks on them, and right and wrong ways to do each task."""
