//! `urifs mcp`: the operations as MCP tools, for a caller of the model tier.

mod roots;
mod tools;

use std::os::fd::AsFd;

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{NotificationContext, RequestContext, ServerInitializeError},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::UnixStream,
};
use urifs_api::{Caller, Op};
use urifs_scheme::{Cause, Result, Tier};

use self::roots::Roots;
use crate::{
    link::Link,
    wire::{Ending, VERSION},
};

const INSTRUCTIONS: &str = "\
urifs reads, finds, edits, copies and moves files (paths start at the first root), notes \
(note:///plan.md, kept between conversations) and docs (docs://). Results show `path @rev`. Give \
any line, range or region back as the scope `SCOPE@rev`, so an edit needs no READ after a FIND or \
after another edit, and still lands if other lines have moved. If a result ends in `next: X`, pass X \
as `scope` (read) or `page` (find). `find docs://urifs/` lists the manual.";

struct Server {
    link: Link,
    roots: Roots,
}

pub async fn serve(link: Link, caller: Caller, notebooks: Vec<String>) -> Result<Ending> {
    let server =
        Server { link, roots: Roots::new(Caller { tier: Tier::Model, notebooks, ..caller }) };
    let failed = |error: &dyn std::fmt::Display| {
        Cause::Failed.because(format!("The MCP session failed: {error}."))
    };
    match server.serve(standard_streams()).await {
        Ok(session) => session.waiting().await.map(drop).map_err(|error| failed(&error))?,
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(failed(&error)),
    }
    Ok(Ending::default())
}

/// Node gives its children sockets, which `rmcp` would read and write through another thread.
fn standard_streams() -> (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>) {
    let socket = |stream: &dyn AsFd| {
        let socket =
            std::os::unix::net::UnixStream::from(stream.as_fd().try_clone_to_owned().ok()?);
        socket.local_addr().is_ok().then_some(socket)
    };
    let polled = |socket: std::os::unix::net::UnixStream| {
        socket.set_nonblocking(true).and_then(|()| UnixStream::from_std(socket)).ok()
    };
    let sockets = socket(&std::io::stdin()).zip(socket(&std::io::stdout()));
    match sockets.and_then(|(input, output)| polled(input).zip(polled(output))) {
        Some((input, output)) => (Box::new(input), Box::new(output)),
        None => {
            let (input, output) = rmcp::transport::io::stdio_pipes();
            (Box::new(input), Box::new(output))
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("urifs", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(Op::ALL.map(tools::describe).into()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let op: Op = call.name.parse().map_err(|problem: urifs_scheme::Problem| {
            ErrorData::invalid_params(problem.to_string(), None)
        })?;
        let caller = match self.roots.caller(&context, call.input_responses).await {
            Ok(caller) => caller,
            Err(question) => return Ok(CallToolResponse::InputRequired(*question)),
        };
        let (request, mut text) =
            (tools::request(op, call.arguments.unwrap_or_default()), Vec::new());
        let run = self.link.call(op, request.to_string().into(), &caller, |bytes| {
            text.extend_from_slice(bytes);
            Ok(())
        });
        let outcome = context
            .ct
            .run_until_cancelled(run)
            .await
            .unwrap_or_else(|| Err(Cause::Cancelled.because("The call was cancelled.")));
        let (failed, text) = match outcome {
            Ok(ending) => (
                ending.exit != 0,
                String::from_utf8(text).unwrap_or_else(|error| error.to_string()),
            ),
            Err(problem) => (true, problem.to_string()),
        };
        let result = if failed { CallToolResult::error } else { CallToolResult::success };
        Ok(CallToolResponse::Complete(result(vec![ContentBlock::text(text)])))
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.roots.forget();
    }
}
