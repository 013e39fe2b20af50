"""A DNS server on loopback that knows only the TXT records it is given."""

import socketserver
import threading

import dns.message
import dns.rcode
import dns.rrset


class Dns(socketserver.UDPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.records, self.failing, self.asked = {}, False, []
        self.address = f"127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, request, client):
        query = dns.message.from_wire(request[0])
        answer, name = dns.message.make_response(query), str(query.question[0].name)
        self.asked.append(name)
        if self.failing:
            answer.set_rcode(dns.rcode.SERVFAIL)
        elif text := self.records.get(name):
            strings = " ".join(f'"{text[start : start + 255]}"' for start in range(0, len(text), 255))
            answer.answer.append(dns.rrset.from_text(name, 0, "IN", "TXT", strings))
        else:
            answer.set_rcode(dns.rcode.NXDOMAIN)
        request[1].sendto(answer.to_wire(), client)
