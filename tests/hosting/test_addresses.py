import pytest

from playground.hosting.addresses import UNKNOWN, network_of

CLIENT, CHOSEN, PROXY = "203.0.113.7", "198.51.100.1", "10.0.0.2"


@pytest.mark.parametrize(
    ("peer", "headers", "proxies", "network"),
    [
        (CLIENT, [], 0, CLIENT),
        (CLIENT, [CHOSEN], 0, CLIENT),
        (f"::ffff:{CLIENT}", [], 0, CLIENT),
        ("2001:db8:0:1ab:1:2:3:4", [], 0, "2001:db8:0:100::/56"),
        (None, [], 0, UNKNOWN),
        (CHOSEN, [CHOSEN], 0, UNKNOWN),  # as Uvicorn gives a loopback peer who sent the header
        (PROXY, [f"{CHOSEN}, {CLIENT}"], 0, PROXY),
        (PROXY, [f"{CHOSEN}, {CLIENT}"], 1, CLIENT),
        (PROXY, [CHOSEN, f"{CLIENT}:4711"], 1, CLIENT),
        (PROXY, [f"{CHOSEN},[2001:db8::1]:4711, 10.0.0.1"], 2, "2001:db8::/56"),
        (PROXY, [CHOSEN], 2, PROXY),
        (PROXY, ["unknown"], 1, UNKNOWN),
    ],
)
def test_only_an_address_that_the_client_cannot_choose_is_used(peer, headers, proxies, network):
    assert network_of(peer, headers, proxies) == network
