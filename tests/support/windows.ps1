# Runs a script against stand-ins for Windows Server's cmdlets, which take the parameters that Microsoft documents.
# -Site is JSON with the server's zones, scopes and reservations. It prints each write as a line of JSON.
param([string]$Script, [string]$Site, [switch]$Preview)
$server = ConvertFrom-Json $Site -AsHashtable

function Write-Call($Name, $Given) {
    $call = @{ Command = $Name }
    foreach ($key in $Given.Keys) { $call[$key] = "$($Given[$key])" }
    [Console]::WriteLine((ConvertTo-Json $call -Compress))
}

function Get-DnsServerZone([string]$ComputerName) {
    $server.zones | ForEach-Object { [pscustomobject]$_ }
}

function Add-DnsServerResourceRecord {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory)][string]$ZoneName, [Parameter(Mandatory)][string]$Name,
        [string]$ComputerName, [TimeSpan]$TimeToLive,
        [Parameter(ParameterSetName = 'A')][switch]$A,
        [Parameter(ParameterSetName = 'A', Mandatory)][ipaddress]$IPv4Address,
        [Parameter(ParameterSetName = 'AAAA')][switch]$AAAA,
        [Parameter(ParameterSetName = 'AAAA', Mandatory)][ipaddress]$IPv6Address,
        [Parameter(ParameterSetName = 'CName')][switch]$CName,
        [Parameter(ParameterSetName = 'CName', Mandatory)][string]$HostNameAlias,
        [Parameter(ParameterSetName = 'Ptr')][switch]$Ptr,
        [Parameter(ParameterSetName = 'Ptr', Mandatory)][string]$PtrDomainName,
        [Parameter(ParameterSetName = 'Txt')][switch]$Txt,
        [Parameter(ParameterSetName = 'Txt', Mandatory)][string]$DescriptiveText,
        [Parameter(ParameterSetName = 'Srv')][switch]$Srv,
        [Parameter(ParameterSetName = 'Srv', Mandatory)][string]$DomainName,
        [Parameter(ParameterSetName = 'Srv', Mandatory)][uint16]$Priority,
        [Parameter(ParameterSetName = 'Srv', Mandatory)][uint16]$Weight,
        [Parameter(ParameterSetName = 'Srv', Mandatory)][uint16]$Port
    )
    if ($server.errors.ContainsKey($Name)) {
        $PSCmdlet.WriteError([Management.Automation.ErrorRecord]::new([Exception]'Failed', $server.errors[$Name], 0, $null))
    } else {
        Write-Call 'record' $PSBoundParameters
    }
}

function Get-DnsServerResourceRecord {
    [CmdletBinding()]
    param([Parameter(Mandatory)][string]$ZoneName, [string]$Name, [string]$RRType, [switch]$Node, [string]$ComputerName)
    $found = $server.records | Where-Object { $_.HostName -eq $Name }
    if (-not $found) {
        $PSCmdlet.WriteError([Management.Automation.ErrorRecord]::new([Exception]'Failed', 'WIN32 9714', 0, $null))
    }
    $found
}

function Set-DnsServerResourceRecord {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory)][string]$ZoneName, [string]$ComputerName,
        [Parameter(Mandatory)]$OldInputObject, [Parameter(Mandatory)]$NewInputObject
    )
    if (-not $OldInputObject.KeepsTimestamp) { $OldInputObject.Timestamp = $null }
    Write-Call 'static' @{ ZoneName = $ZoneName; Name = $NewInputObject.HostName }
}

function Get-DhcpServerv4Reservation([string]$ComputerName, [ipaddress]$ScopeId) {
    if ("$ScopeId" -notin $server.scopes) { throw "There is no scope $ScopeId" }
    $server.reservations | ForEach-Object { [pscustomobject]$_ }
}

function Add-DhcpServerv4Reservation {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory)][ipaddress]$ScopeId, [Parameter(Mandatory)][ipaddress]$IPAddress,
        [Parameter(Mandatory)][ValidatePattern('^(\w\w-){5}\w\w$')][string]$ClientId, [string]$Name, [string]$ComputerName
    )
    Write-Call 'reservation' $PSBoundParameters
}

function Set-DhcpServerv4OptionValue {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory)][uint32]$OptionId, [Parameter(Mandatory)][string[]]$Value,
        [ipaddress]$ReservedIP, [string]$ComputerName, [switch]$Force
    )
    Write-Call 'option' $PSBoundParameters
}

& $Script -WhatIf:$Preview
