//go:build bench

package bench

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/toolquay/toolquay/internal/kubetest"
)

// process is a program that listens somewhere.
type process struct {
	name, address string
	pid           int
	extraHeader   string        // a line to add to each request
	gateway       *installation // nil for any other program
}

// start runs a command on a core until the test ends, and waits for it to listen if it has an address.
func start(t *testing.T, name, address, core string, env []string, command ...string) *process {
	t.Helper()
	log := must(os.Create(filepath.Join(t.TempDir(), "stderr")))
	child := exec.CommandContext(t.Context(), "taskset", append([]string{"-c", core}, command...)...)
	child.Env, child.Stderr = append(os.Environ(), env...), log
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(child.Start())
	t.Cleanup(func() {
		_ = child.Wait()
		log.Close()
	})
	if address != "" {
		kubetest.Eventually(t, func() error {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return fmt.Errorf("%s: %w: %s", name, err, must(os.ReadFile(log.Name())))
			}
			return conn.Close()
		})
	}
	return &process{name: name, address: address, pid: child.Process.Pid}
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// cpuOf returns the time that a process and its children have spent on a core, in the kernel too.
func cpuOf(pid int) (total time.Duration) {
	for _, task := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))) {
		var nanoseconds time.Duration
		stat, _ := os.ReadFile(task + "/schedstat") // the task may have just ended
		_, _ = fmt.Sscan(string(stat), &nanoseconds)
		total += nanoseconds
		children, _ := os.ReadFile(task + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			total += cpuOf(must(strconv.Atoi(child)))
		}
	}
	return total
}

// calm keeps the rest of the machine out of the latencies of the load and of its targets. They get
// priority over Postgres and the API server, and the cores are kept from sleeping, from which a
// virtual one can take milliseconds to wake.
func calm(t *testing.T, targets []*process) {
	schedule := func(pid int, policy, priority string) error {
		return exec.Command("chrt", "--all-tasks", policy, "--pid", priority, strconv.Itoa(pid)).Run()
	}
	if err := schedule(os.Getpid(), "--rr", "1"); err != nil {
		t.Logf("only root can keep other programs out of these figures: chrt: %v", err)
		return
	}
	t.Cleanup(func() { check(schedule(os.Getpid(), "--other", "0")) })
	for _, target := range targets {
		check(schedule(target.pid, "--rr", "1"))
	}
	for _, core := range []string{loadCore, proxyCore} {
		start(t, "busy loop", "", core, nil, "chrt", "--idle", "0", "sh", "-c", "while :; do :; done")
	}
}

// memory returns a line of the process's status in MiB: VmRSS is what is resident, VmHWM its peak.
func (p *process) memory(field string) (mebibytes float64) {
	_, value, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid)))), field+":")
	must(fmt.Sscan(value, &mebibytes))
	return mebibytes / 1024
}

func writeFile(t *testing.T, name, format string, args ...any) string {
	path := filepath.Join(t.TempDir(), name)
	check(os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

// startNginx runs nginx at its cheapest: no logs, and connections kept alive on both sides.
func startNginx(t *testing.T, upstream *process) *process {
	address, dir := freeAddress(), t.TempDir()
	config := writeFile(t, "nginx.conf", `
		daemon off; master_process off; pid %[1]s/pid; error_log stderr;
		events { worker_connections 4096; }
		http {
			access_log off; keepalive_requests 100000000;
			client_body_temp_path %[1]s; proxy_temp_path %[1]s; fastcgi_temp_path %[1]s; uwsgi_temp_path %[1]s; scgi_temp_path %[1]s;
			upstream canned { server %[2]s; keepalive 64; keepalive_requests 100000000; }
			server {
				listen %[3]s;
				location / { proxy_pass http://canned; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_max_temp_file_size 0; }
			}
		}`, dir, upstream.address, address)
	return start(t, "nginx", address, proxyCore, nil, "nginx", "-e", "stderr", "-c", config)
}

func startTraefik(t *testing.T, upstream *process) *process {
	address := freeAddress()
	routes := writeFile(t, "routes.yaml", `http: {
		routers: {all: {rule: "PathPrefix(\"/\")", service: canned}},
		services: {canned: {loadBalancer: {servers: [{url: "http://%s"}]}}}}`, upstream.address)
	program := must(exec.Command(filepath.Join(cluster.Root, "hack", "tool"), "--path", "traefik").Output())
	return start(t, "Traefik", address, proxyCore, nil, strings.TrimSpace(string(program)),
		"--entrypoints.web.address="+address, "--providers.file.filename="+routes,
		"--global.checknewversion=false", "--global.sendanonymoususage=false")
}
