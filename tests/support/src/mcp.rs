//! A plain MCP client over standard input and output.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};

pub struct Mcp {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
    /// The answer to `roots/list`.
    pub roots: Option<Value>,
    /// The result of `initialize`.
    pub greeting: Value,
    /// The notifications that came while it waited for responses.
    pub notices: Vec<Value>,
}

#[derive(Debug)]
pub struct ToolText {
    pub text: String,
    pub is_error: bool,
}

impl Mcp {
    /// Starts any server. With `roots`, the client declares that it has them.
    pub fn start(command: &mut Command, roots: Option<Value>) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("the server starts");
        let (input, output) = (
            child.stdin.take().expect("it is piped"),
            BufReader::new(child.stdout.take().expect("it is piped")),
        );
        let capabilities =
            if roots.is_some() { json!({"roots": {"listChanged": true}}) } else { json!({}) };
        let mut mcp = Self {
            child,
            input,
            output,
            last_id: 0,
            roots,
            greeting: Value::Null,
            notices: Vec::new(),
        };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": capabilities,
            "clientInfo": {"name": "test", "version": "1"},
        });
        mcp.greeting = mcp.request("initialize", hello)["result"].take();
        mcp.notify("notifications/initialized");
        mcp
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn notify(&mut self, method: &str) {
        self.send(&json!({"jsonrpc": "2.0", "method": method}).to_string());
    }

    /// The whole response, with its `result` or its `error`.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
                .to_string(),
        );
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).expect("a message");
            let message: Value =
                serde_json::from_str(&line).expect("the server speaks JSON and has not ended");
            if message["method"] == "roots/list" {
                self.send(
                    &json!({
                        "jsonrpc": "2.0",
                        "id": message["id"],
                        "result": {"roots": self.roots},
                    })
                    .to_string(),
                );
            } else if message["id"] == self.last_id {
                return message;
            } else {
                self.notices.push(message);
            }
        }
    }

    pub fn tool(&mut self, name: &str, arguments: Value) -> ToolText {
        let response = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        let text = response["result"]["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("no text in {response}"));
        ToolText { text: text.into(), is_error: response["result"]["isError"] == true }
    }

    /// Sends one line as it is.
    pub fn send(&mut self, line: &str) {
        self.input.write_all(format!("{line}\n").as_bytes()).expect("the server reads");
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
