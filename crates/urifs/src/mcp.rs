//! `urifs mcp`: the operations as MCP tools, for a caller of the model tier.

mod roots;
mod tools;

use std::{collections::BTreeMap, os::fd::AsFd};

use parking_lot::Mutex;
use urifs_plugin::Stamp;

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
        ServerConfig,
    },
    service::{NotificationContext, RequestContext, ServerInitializeError},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::UnixStream,
};
use urifs_api::Caller;
use urifs_scheme::{Cause, Result};

use self::roots::Roots;
use crate::{
    caller,
    link::Link,
    wire::{Ending, Event, VERSION},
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
    /// The variables that schemes declare, as of that state of the installed plugins.
    variables: Mutex<Option<(Stamp, BTreeMap<String, String>)>>,
}

pub async fn serve(link: Link, caller: Caller) -> Result<Ending> {
    if caller.hosts.iter().any(|host| host.contains('*')) {
        return Err(Cause::BadRequest
            .because("`--allow-host` takes one host's name or address, with or without a port."));
    }
    let server = Server { link, roots: Roots::new(caller), variables: Mutex::default() };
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

impl Server {
    /// A plugin that is installed during the session may declare more.
    fn variables(&self) -> BTreeMap<String, String> {
        let (home, mut known) = (self.link.home(), self.variables.lock());
        let stamp = Stamp::of(&home.shelf().index_file());
        known.take_if(|(seen, _)| *seen != stamp);
        known.get_or_insert_with(|| (stamp, caller::variables(home).unwrap_or_default())).1.clone()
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
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (op, request) = tools::request(&call.name, call.arguments.unwrap_or_default())
            .map_err(|why| ErrorData::invalid_params(why, None))?;
        let caller = match self.roots.caller(&context, call.input_responses).await {
            Ok(caller) => caller,
            Err(question) => return Ok(CallToolResponse::InputRequired(*question)),
        };
        let mut text = Vec::new();
        let caller = Caller { variables: self.variables(), ..Caller::clone(&caller) };
        let (news, mut reports) = tokio::sync::mpsc::unbounded_channel();
        let output = &mut text;
        let call = self.link.call(op, request.to_string().into(), &caller, move |event| {
            match event {
                Event::Output(bytes) => output.extend_from_slice(&bytes),
                Event::Progress(progress) => drop(news.send(progress)),
                Event::Ending(_) => {}
            }
            Ok(())
        });
        let report = async {
            // MCP wants the number to rise, and one request may make several calls that each start at 0.
            let mut highest = None;
            while let Some(progress) = reports.recv().await {
                let Some(token) =
                    context.meta.get_progress_token().filter(|_| highest < Some(progress.done))
                else {
                    continue;
                };
                highest = Some(progress.done);
                let mut notice = ProgressNotificationParam::new(token, progress.done as f64)
                    .with_message(progress.message);
                notice.total = progress.total.map(|total| total as f64);
                let _ = context.peer.notify_progress(notice).await;
            }
        };
        let run = async { tokio::join!(call, report).0 };
        let outcome = context
            .ct
            .run_until_cancelled(run)
            .await
            .unwrap_or_else(|| Err(Cause::Cancelled.because("The call was cancelled.")));
        let (failed, text, image) = match outcome {
            Ok(ending) => (
                ending.exit != 0,
                String::from_utf8(text).unwrap_or_else(|error| error.to_string()),
                ending.image,
            ),
            Err(problem) => (true, problem.to_string(), None),
        };
        let result = if failed { CallToolResult::error } else { CallToolResult::success };
        let image = image.map(|(mimetype, data)| ContentBlock::image(data, mimetype));
        Ok(CallToolResponse::Complete(result(
            [ContentBlock::text(text)].into_iter().chain(image).collect(),
        )))
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.roots.forget();
    }
}
