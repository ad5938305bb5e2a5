"""How secrets and references are spoken of in Spanish."""

from regulars.extraction.languages.secret_words import SecretWords

SECRETS = SecretWords(
    pins=r"""nip (?:codigo|numero)_secreto (?:digitos|numeros)_(?:del?|al)_(?:reverso|atras|dorso)
    (?:codigo|combinacion)_del?_(?:la_|un_solo_)?(?:seguridad|verificacion|acceso|uso|puerta|portal|porton|alarma)
    caj(?:a|etin|ita)_de_(?:las_)?llaves guarda_?llaves
    (?:codigo|combinacion)_del?_(?:la_)?(?:candado|cerradura|caja|garaje|edificio|entrada|reja|portero)
    (?:codigo|digitos)(?=(?:_[a-z]+){0,4}_(?:llego|envi(?:o|e|amos|ado|aron)|recibio|mandamos)\b)
    (?:envi|mand)(?:o|e|amos|ado)(?:_[a-z]+){0,2}_(?:codigo|digitos)""",
    passwords=r"""contra_?[sc]en[iy]?as? (?<=mi\s)contra (?:apellido|nombre)_de_soltera_de_[a-z]+_ma(?:dre|ma)
    palabra_(?:clave|secreta) clave(?!_(?:interbancaria|de_(?:reserva|rastreo|cliente|confirmacion)))
    (?:respuesta|pregunta)_(?:secreta|de_seguridad) (?:codigo|llave)_(?:del?_(?:la_|mi_)?)?wi_?fi
    [smt][ui]_primera_mascota [st]u_primer[ao]?_(?:escuela|colegio|coche|carro|auto)
    (?:ciudad|lugar)_de_nacimiento (?:donde|ciudad)_naci(?:o|ste) apodo_de_(?:la_)?infancia""",
    cards="""(?:numeros?|num|no|digitos|datos)_de_(?:(?:la|mi|su|tu)_)?tarjeta(?!_(?:sim|de_(?:socio|fid|puntos)))
    (?:dieciseis|16)_digitos ultimos_(?:cuatro|4)(?!_(?:dias|meses|anos))""",
    bank_accounts="""clabe cbu clave_interbancaria
    cuenta_(?:bancaria|corriente|del?_(?:ahorros?|cheques|banco)) datos_bancarios""",
    national_ids=r"""d~n~i nie nif curp rfc ine rut cuil cuit cedula pasaporte segur(?:idad|o)_social nss dui
    imss (?:(?<=mi\s)|(?<=su\s))(?:documento|carnet?|identificacion|run|dpi) licencia_de_conducir
    (?:numero|tarjeta|carnet?|credencial)_del?_(?:[ms][iu]_|la_)?(?:seguro_(?:medico|de_salud)|obra_social)
    tarjeta_sanitaria (?:documento|carnet?|tarjeta)_(?:nacional_)?de_identidad
    numero_de_(?:documento|identi(?:ficacion|dad))""",
    births=r"""nacimiento naci(?:o|d[oa])? (?:fecha|dia)_de_cumpleanos
    (?<!feliz\s)(?<!\bde\s)(?<!\bun\s)cumpleanos""",
    hints="""tarjeta codigo (?:tres|cuatro|seis|[346])(?=_digitos) (?:al|del|el)_(?:reverso|dorso) sesion
    entrar ingresar puerta porton cajero sms verificacion""",
    accounts="cuenta",
    members="(?:numero|codigo|clave|id)_de_(?:soci[oa]|afiliad[oa]|afiliacion|asegurad[oa]|miembro|beneficiari[oa])",
    references="""pedidos? orden(?:es)? expediente folio referencia reservas? reservacion localizador
    facturas? recibo seguimiento rastreo guia paquete envio poliza contrato caso reporte incidencia siniestro
    reclam(?:o|acion) solicitud radicado tramite boleto billete presupuesto cotizacion devolucion confirmacion
    medidor contador matricula prestamo receta cups emplead[oa] legajo compra soci[oa] multa
    no(?:vedades|ticias)_del? tarjeta_(?:sim|de_(?:socio|fidelidad|puntos))
    (?:numero|codigo|clave|cuenta)_de_(?:cliente|soci[oa]|serie|servicio|abonado|paciente|suministro)
    (?:codigo|clave)_de_(?:reserva|seguimiento|rastreo|pedido|confirmacion)""",
    details=r"""(?<!a\ssu\s)(?<!a\stu\s)(?:telefono|movil|celular) llam[a-z]+_al direccion calle avenida
    usuario importe monto saldo precio cuant[oa]s? vuelo habitacion piso apartamento modelo articulo lectura
    cupon kilometraje codigo_(?:postal|promocional|de_(?:descuento|error))""",
    numbers="numeros?",
    possessives="mi su tu",
    names="nombre correo",
    trouble="olvid[a-z]+ restablec[a-z]+ cambi[a-z]+ recuper[a-z]+ perdi",
    tasks="olvidada ha_sido",
    banks="""banco banca caja_de_ahorros santander bbva caixabank banorte banamex bancomer bancolombia
    sobregiro""",
    payments="""transferencia domicili(?:ar|acion) a_que_cuenta
    (?:reembols|devol|devuelv|ingres|abon|deposit|transf)[^.?!]{0,30}_(?:a|en)_(?:mi|esta|la)_cuenta""",
    not_banks=r"(?:mi|su|tu|el)_banco (?:pague|pagado)(?:_[^\s.?!]+){0,3}?_(?:por|con)(?:_[a-z]+){1,2}",
    health="""(?:seguro|plan|poliza|cobertura|aseguradora)_(?:medic[oa]|dental|de_(?:salud|gastos_medicos))
    obra_social prepaga isapre sanitas adeslas osde copagos? clinica farmacia (?:la|mi|su)_eps""",
    locks="""puerta porton portal reja candado cerradura caja_fuerte alarma portero codigos? combinacion
    se_abre entrar mar(?:que|car?) tecle(?:e|ar?)""",
    checks="""(?:por|de|su|tu)_seguridad preguntas?_secretas?
    (?:verificar|confirmar|validar)_[st]u_identidad""",
    personal="""favorit[oa] preferid[oa] infancia crecio conocio
    [st]u_(?:primer[ao]?(?!_(?:nombre|apellido))|mascota|perro|gato|madre|padre|abuel[oa]|apodo|escuela)""",
    fillers="""si vale claro bueno pues es el mi creo que espere espera momento momentito segundo a ver dejeme
    busco aqui esta este gracias por favor luego perdon adelante siga digame aja ya de acuerdo empieza termina
    en hola""",
    copulas="es son era seria fue sido",
    links="numeros? digitos el la eh de_(?:credito|debito) termin[a-z]+_en acaba_en",
    owners="de del para",
    places="en junto_al? detras_del? fuera_del?",
    questions="""cual(?:es)? puede podria digame deme indique(?:me)? confirme necesito ingrese marque
    me_(?:das?|dices?|indicas?|facilitas?|confirmas?)""",
    retries="otra_vez de_nuevo repetir deletrear no_(?:coincide|es) siguientes? incorrect[ao]",
    units="""pesos? dolares soles centavos momento segundos? minutos? horas? dias? semanas? mes(?:es)? anos?
    veces digitos caracteres personas unidades puntos al_mes""",
    before_amounts="pague pagar cobr[a-z]+ cuesta debo unos retire",
    before_times="las en desde",
    months="enero febrero marzo abril mayo junio julio agosto sep?tiembre octubre noviembre diciembre",
    ordinals="primero",
    demands="""cual que donde diga(?:me)? deme indi[a-z]+ confirm[a-z]+ da dice su tu elija
    pregunta_(?:secreta|de_seguridad) ingrese""",
    lead_ins="es era pongo puse escribi usando prueb[ae] dijo ha_dicho",
    grammar="""no si yo el la los lo le me se mi su un una y pero o por para con de del en que muy demasiado
    cual ya ahora gracias ningun[ao]? siempre todo es esta creo""",
    states="""(?:in)?correct[ao] (?:in)?valid[ao] (?:bloque|caduc|olvid|rechaz|cambi|envi|acept)ad[ao]
    imposible (?:venc|restablec)id[ao] nueva mism[ao] problema urgente corta larga funciona sirve entra
    minusculas mayusculas""",
    refusals="no_(?:[a-z]+_){0,2}(?:se|acuerdo|recuerdo|tengo) olvid[a-z]+ ni_idea por_que prefiero_no",
    conjunctions="y pero porque gracias por o",
)
