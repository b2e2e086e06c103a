//! A plain HTTP/1.1 client that shares no code with the product's.

use std::{
    io::{BufRead, BufReader, Read, Write},
    os::unix::net::UnixStream,
};

use serde_json::Value;

pub struct Http {
    stream: BufReader<UnixStream>,
    /// Sent as `Urifs-Caller`.
    pub caller: Option<Value>,
}

impl Http {
    pub fn connect(socket: &str) -> Self {
        Self {
            stream: BufReader::new(UnixStream::connect(socket).expect("the daemon listens")),
            caller: None,
        }
    }

    /// The result of `POST /v1/OP`, once its HTTP status has been checked against its own.
    pub fn call(&mut self, op: &str, request: Value) -> Value {
        let (status, body) =
            self.send("POST", &format!("/v1/{op}"), request.to_string().as_bytes());
        let result: Value = serde_json::from_slice(&body).expect("the body is JSON");
        let own = result["status"].as_u64().expect("a result has a status");
        assert_eq!(u64::from(status), if own == 304 { 200 } else { own }, "{result}");
        result
    }

    /// The result of a request that must have this status.
    #[track_caller]
    pub fn expect(&mut self, status: u16, op: &str, request: Value) -> Value {
        let result = self.call(op, request.clone());
        assert_eq!(result["status"], status, "{op} {request} gave {:.2000}", result.to_string());
        result
    }

    /// A request's result and those that its `next` leads to, given back in the field `field`.
    #[track_caller]
    pub fn pages(&mut self, op: &str, mut request: Value, field: &str) -> Vec<Value> {
        let mut pages = Vec::new();
        loop {
            let page = self.expect(200, op, request.clone());
            let next = page["next"].clone();
            pages.push(page);
            if next.is_null() {
                return pages;
            }
            assert_ne!(request[field], next, "`next` does not advance");
            request[field] = next;
        }
    }

    /// The status and the body.
    pub fn send(&mut self, method: &str, path: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let caller = self
            .caller
            .as_ref()
            .map(|caller| format!("Urifs-Caller: {caller}\r\n"))
            .unwrap_or_default();
        let head = format!(
            "{method} {path} HTTP/1.1\r\nHost: urifs\r\n{caller}Content-Length: {}\r\n\r\n",
            body.len()
        );
        self.stream
            .get_mut()
            .write_all(&[head.as_bytes(), body].concat())
            .expect("the request is sent");
        let status = self
            .line()
            .split(' ')
            .nth(1)
            .and_then(|status| status.parse().ok())
            .expect("a status line");
        let headers: Vec<_> = std::iter::repeat_with(|| self.line().to_lowercase())
            .take_while(|line| !line.is_empty())
            .collect();
        if let Some(length) =
            headers.iter().find_map(|header| header.strip_prefix("content-length: "))
        {
            return (status, self.bytes(length.parse().expect("a length")));
        }
        let mut body = Vec::new();
        loop {
            let length = usize::from_str_radix(&self.line(), 16).expect("a chunk's length");
            body.extend(self.bytes(length));
            self.line();
            if length == 0 {
                return (status, body);
            }
        }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.stream.read_line(&mut line).expect("a line");
        line.trim_end().into()
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes).expect("the whole body");
        bytes
    }
}
