// VMware's vCenter simulator on loopback. It prints its address, and GET /calls counts SOAP requests.
// Arguments: a port, where 0 is any free one, and optionally the files of a certificate and its key.
package main

import (
	"crypto/tls"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"sync"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// The simulator appends to extraConfig. vCenter replaces a key's value, and drops a key that is set to "".
func settleExtraConfig() {
	for _, entity := range simulator.Map.All("VirtualMachine") {
		vm := entity.(*simulator.VirtualMachine)
		latest := map[string]types.BaseOptionValue{}
		for _, option := range vm.Config.ExtraConfig {
			latest[option.GetOptionValue().Key] = option
		}
		var settled []types.BaseOptionValue
		for _, option := range vm.Config.ExtraConfig {
			entry := option.GetOptionValue()
			if latest[entry.Key] == option && entry.Value != nil && entry.Value != "" {
				settled = append(settled, option)
			}
		}
		vm.Config.ExtraConfig = settled
	}
}

func main() {
	model := simulator.VPX()
	model.Datacenter, model.Machine, model.PortgroupNSX, model.Autostart = 2, 0, 1, false
	model.ServiceContent.About.ApiVersion = "8.0.3.0"
	if err := model.Create(); err != nil {
		log.Fatal(err)
	}
	model.Service.TLS = new(tls.Config)
	if len(os.Args) > 2 {
		certificate, err := tls.LoadX509KeyPair(os.Args[2], os.Args[3])
		if err != nil {
			log.Fatal(err)
		}
		model.Service.TLS.Certificates = []tls.Certificate{certificate}
	}
	model.Service.Listen = &url.URL{Host: "127.0.0.1:" + os.Args[1], User: url.UserPassword("day0@vsphere.local", "vcenter-canary")}
	server := model.Service.NewServer()

	var oneAtATime sync.Mutex
	calls, soap := 0, server.Config.Handler
	server.Config.Handler = http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if request.URL.Path == "/calls" {
			fmt.Fprint(response, calls)
			return
		}
		if request.Method == "POST" {
			calls++
		}
		soap.ServeHTTP(response, request)
		settleExtraConfig()
	})
	fmt.Println(server.URL.Host)
	select {}
}
