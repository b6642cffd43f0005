"""One small program in each language: `main` calls `area(side)` for the sides 3, 4 and 5, then prints 50."""

import os
import socket
import time
from pathlib import Path
from typing import NamedTuple


class Sample(NamedTuple):
    files: dict
    program: str
    source: str
    # The first of the two statements in `area`, and the line that calls it.
    line: int
    call: int

    @property
    def at(self):
        return f"{self.source}:{self.line}"


PYTHON = """\
def area(side):
    result = side * side
    return result


def main():
    total = 0
    for side in (3, 4, 5):
        total += area(side)
    print(total)


if __name__ == "__main__":
    main()
"""
JAVASCRIPT = """\
function area(side) {
  const result = side * side;
  return result;
}

function main() {
  let total = 0;
  for (const side of [3, 4, 5]) {
    total += area(side);
  }
  console.log(total);
}
main();
"""
GO = """\
package main

func area(side int) int {
	result := side * side
	return result
}

func main() {
	total := 0
	for _, side := range []int{3, 4, 5} {
		total += area(side)
	}
	println(total)
}
"""
RUST = """\
fn area(side: i32) -> i32 {
    let result = side * side;
    return result + 0;
}

fn main() {
    let mut total = 0;
    for side in [3, 4, 5] {
        total += area(side);
    }
    println!("{total}");
}

#[test]
fn squares() {
    let names = vec![String::from("seven")];
    assert_eq!(area(7), 48 + names.len() as i32);
}
"""
C = """\
#include <stdio.h>
static int area(int side) {
  int result = side * side;
  return result;
}

int main(void) {
  int total = 0;
  for (int side = 3; side <= 5; side++) {
    total += area(side);
  }
  printf("%d\\n", total);
}
"""
JAVA = """\
public class Shapes {
  static int area(int side) {
    int result = side * side;
    return result;
  }

  public static void main(String[] args) {
    int total = 0;
    for (int side : new int[] {3, 4, 5}) {
      total += area(side);
    }
    System.out.println(total);
  }
}
"""
CARGO = '[package]\nname = "shapes"\nversion = "0.1.0"\nedition = "2021"\n'

SAMPLES = {
    "python": Sample({"shapes.py": PYTHON}, "shapes.py", "shapes.py", 2, 9),
    "node": Sample({"shapes.js": JAVASCRIPT}, "shapes.js", "shapes.js", 2, 9),
    "go": Sample({"go.mod": "module shapes\n\ngo 1.22\n", "shapes.go": GO}, "shapes.go", "shapes.go", 4, 11),
    "rust": Sample({"Cargo.toml": CARGO, "src/main.rs": RUST}, "src/main.rs", "src/main.rs", 2, 9),
    "c": Sample({"shapes.c": C}, "shapes.c", "shapes.c", 3, 10),
    "java": Sample({"Shapes.java": JAVA}, "Shapes.java", "Shapes.java", 3, 10),
}

PYTHON_SERVER = """\
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


def greeting(path):
    return "hello " + path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(302 if self.path == "/away" else 200, greeting(self.path))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.answer(201, f"{self.headers['Content-Type']} {self.headers['X-Shop']} {body}")

    def answer(self, status, text):
        self.send_response(status)
        if status == 302:
            self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(text.encode())


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
NODE_SERVER = """\
function greeting(path) {
  return "hello " + path;
}
const server = require("http").createServer((request, response) => response.end(greeting(request.url)));
server.listen(+process.argv[2], "127.0.0.1");
"""
JAVA_SERVER = """\
import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;

public class Server {
  static int visits = 0;

  static String greeting(String path) {
    return "hello " + path + " #" + ++visits;
  }

  public static void main(String[] args) throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 0);
    server.createContext("/", exchange -> {
      byte[] body = greeting(exchange.getRequestURI().getPath()).getBytes();
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
      exchange.close();
    });
    server.start();
  }
}
"""
SERVERS = {
    "python": ("server.py", PYTHON_SERVER, 6),
    "node": ("server.js", NODE_SERVER, 2),
    "java": ("Server.java", JAVA_SERVER, 8),
}
# Generous, since these tests must hold on a loaded machine.
PATIENT = {"timeoutSeconds": 300}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(holds, seconds=60):
    end = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < end
        time.sleep(0.05)


def running_in(root):
    """The command lines of processes whose working folder is in the project. Empty where there is no /proc."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if Path(os.readlink(entry / "cwd")).is_relative_to(root):
                found.append((entry / "cmdline").read_text())
        except OSError:
            continue
    return found
