"""Every RPC of the server and the proxy, against every kind of caller."""

import contextlib
import shutil
import subprocess
import time
from pathlib import Path

import grpc
import pytest
from conftest import Server, stock_channel
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from messaging import Deployment, Nats

ENROLLED = {"user", "proxy", "admin"}
ANYONE = ENROLLED | {"no certificate", "revoked"}

# Who gets as far as the request being read. Grants are checked after that.
ADMITTED = {
    "EnrolmentService": (ANYONE, "Enrol SignIn GetClock"),
    "KeyService": (
        ENROLLED,
        "GetPublicParameters IssueKeys Sign GetCaller CheckProxy GetStatus RenewCertificate GetLease CheckDoubtfulName",
    ),
    "CallerService": ({"proxy"}, "IdentifyCaller"),
    "AdminService": (
        {"admin"},
        "CreateAuthority RotateAuthority ScheduleRotation SetVersionState GetAuthority ListAuthorities AddPrincipal"
        " ListPrincipals RevokePrincipal ConfirmPrincipals SetRateLimit Import AddGrant RemoveGrants ListAuditRecords"
        " RequirePurpose",
    ),
    "DeviceService": (
        ENROLLED,
        "GetDeviceKey RegisterDevice ConfigureDevice BeginProvisioning FinishProvisioning OpenReadings SealCommands",
    ),
    "ProxyService": (ENROLLED, "Evaluate PutCapsule Publish Subscribe GetProxyStatus"),
}
ROWS = {(service, method): callers for service, (callers, methods) in ADMITTED.items() for method in methods.split()}

# What the gate says, as against what a handler says of an empty request.
REFUSALS = ("is not an admin", "is not a proxy", "needs a client certificate", "no longer valid")


def test_every_rpc_has_a_row():
    proto = Path(__file__).parents[2] / "proto"
    subprocess.run(["protoc", f"-I{proto}", "--descriptor_set_out=api", *proto.rglob("*.proto")], check=True)
    files = FileDescriptorSet.FromString(Path("api").read_bytes()).file
    assert {(each.name, method.name) for file in files for each in file.service for method in each.method} == set(ROWS)


def is_admitted(channel, service, method):
    call = channel.stream_stream(f"/portcullis.v1.{service}/{method}")(iter([b""]), timeout=10)
    with contextlib.suppress(grpc.RpcError):
        list(call)
    code = grpc.StatusCode
    assert call.code() not in (code.INTERNAL, code.UNIMPLEMENTED, code.DEADLINE_EXCEEDED), call.details()
    if call.code() in (code.UNAUTHENTICATED, code.PERMISSION_DENIED):
        return not any(text in call.details() for text in REFUSALS)
    return call.code() != code.UNAVAILABLE  # which is how TLS refuses


@pytest.fixture
def profiles(server, start):
    server.restart(certificate_lifetime="3s")
    expired = server.enrol("expired", "--role", "admin")
    expires = time.monotonic() + 4
    server.restart(certificate_lifetime="1d")
    revoked = server.enrol("revoked", "--role", "admin")
    server.admin("user", "revoke", "revoked")
    shutil.copytree(start(Server, "other").cli.profile, "stranger")
    shutil.copy(Path(server.cli.profile, "ca.pem"), "stranger")
    time.sleep(max(0, expires - time.monotonic()))
    return {
        "another CA": "stranger",
        "expired": expired.profile,
        "revoked": revoked.profile,
        "admin": server.cli.profile,
    }


def test_each_caller_reaches_exactly_its_rpcs(server, start, profiles):
    world = Deployment(server, start)
    proxy = world.add_proxy("--nats", start(Nats).url)
    profiles |= {"user": world.ann.profile, "proxy": world.proxy_profile.profile, "no certificate": world.ann.profile}
    wrong = []
    for caller, profile in profiles.items():
        anonymous = caller == "no certificate"
        with (
            stock_channel(profile, server.address, anonymous=anonymous) as to_server,
            stock_channel(profile, proxy.address, "proxy", anonymous=anonymous) as to_proxy,
        ):
            for (service, method), callers in ROWS.items():
                if is_admitted(to_proxy if service == "ProxyService" else to_server, service, method) != (
                    caller in callers
                ):
                    wrong.append((caller, method))
    assert wrong == []
