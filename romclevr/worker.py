"""A worker process: reads pickled requests on standard input and answers each on standard output."""

import os
import pickle
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import Any

from vqa_core.errors import UserError


def _listen(requests: SimpleQueue[Any]) -> None:
    """The pipe closes when the parent dies, however it dies, and this process follows at once."""
    try:
        with os.fdopen(os.dup(0), "rb") as pipe:
            while True:
                requests.put(pickle.load(pipe))
    except EOFError:
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's print cannot land among the replies
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    start = requests.get()
    task = None
    while (item := requests.get()) is not None:
        reply: Any
        try:
            task = task or start()
            reply = task(item)
        except (UserError, OSError) as error:
            reply = error
        except Exception as error:
            reply = RuntimeError("".join(traceback.format_exception(error)))
        try:
            pickle.dump(reply, replies)
            replies.flush()
        except BrokenPipeError:
            break
    if task:
        task.close()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
