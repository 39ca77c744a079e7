"""Loopback sockets that are bound early, so that the sandbox can allow their ports, and served later."""

import selectors
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from dagtest.sandbox.guard import unguarded

HOST = "127.0.0.1"
Serve = Callable[[str, socket.socket], None]


class Listeners:
    def __init__(self, names: Iterable[str], reserved: Iterable[str] = ()) -> None:
        """A reserved port is bound without listening, which keeps it free for a server that is started later."""
        self._sockets = {name: socket.create_server((HOST, 0), backlog=128) for name in names}
        self.ports: dict[str, int] = {name: listener.getsockname()[1] for name, listener in self._sockets.items()}
        self._reserved = {name: socket.socket() for name in reserved}
        for name, placeholder in self._reserved.items():
            placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            placeholder.bind((HOST, 0))
            self.ports[name] = placeholder.getsockname()[1]

    @contextmanager
    def serving(self, serve: Serve) -> Iterator[None]:
        """Call `serve(name, socket)` in a thread of its own for each connection."""
        stop, stopped = socket.socketpair()
        thread = threading.Thread(target=self._accept, args=(serve, stopped), name="dagtest-fakes", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.send(b".")
            thread.join()
            stop.close()
            stopped.close()

    def close(self) -> None:
        for listener in (*self._sockets.values(), *self._reserved.values()):
            listener.close()

    def _accept(self, serve: Serve, stopped: socket.socket) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(stopped, selectors.EVENT_READ)
            for name, listener in self._sockets.items():
                listener.setblocking(False)
                selector.register(listener, selectors.EVENT_READ, name)
            while all(names := [key.data for key, _ in selector.select()]):
                for name in names:
                    with suppress(BlockingIOError, ConnectionError):
                        connection, _ = self._sockets[name].accept()
                        threading.Thread(target=_converse, args=(serve, name, connection), daemon=True).start()


def _converse(serve: Serve, name: str, connection: socket.socket) -> None:
    with connection, unguarded(), suppress(ConnectionError):
        connection.setblocking(True)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        serve(name, connection)
